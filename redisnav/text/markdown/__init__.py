"""Reading and cutting Markdown, for sources, ingest and retrieval alike."""
