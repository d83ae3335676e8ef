"""The index as a person sees it in the explorer: whole pages, parsed Markdown, and what is indexed."""
