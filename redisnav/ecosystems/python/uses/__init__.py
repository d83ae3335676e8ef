"""How a Python project uses its packages."""
