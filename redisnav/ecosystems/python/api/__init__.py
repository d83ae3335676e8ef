"""The API of Python code, which is parsed and never run."""
