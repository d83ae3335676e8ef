"""One file's content as Markdown."""
