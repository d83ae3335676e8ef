"""A tree of files as pages: walking it, front matter, includes and git."""
