"""The explorer: a web page that shows what the tools return. The browser's files are in `static/`."""
