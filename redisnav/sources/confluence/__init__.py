"""A Confluence space as pages."""
