"""A package of PyPI or npm as a source: its guides, and an API reference from its code, which is never run."""
