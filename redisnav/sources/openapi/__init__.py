"""An OpenAPI description as a source."""
