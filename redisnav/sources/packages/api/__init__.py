"""The API of a package, read from its code without running it."""
