"""What Sphinx adds to reStructuredText and to Markdown: directives, roles, objects and references."""
