"""Packages as sources: from a name to a version, its files and its pages."""
