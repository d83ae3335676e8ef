"""An origin becomes pages: Markdown with links and metadata. Nothing here knows Redis."""
