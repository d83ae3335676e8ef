"""The API reference, read from a package's code."""
