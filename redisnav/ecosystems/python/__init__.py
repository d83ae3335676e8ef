"""Python projects, and the packages of PyPI and its like."""
