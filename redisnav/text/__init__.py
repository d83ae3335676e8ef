"""Words, Markdown and users' files."""
