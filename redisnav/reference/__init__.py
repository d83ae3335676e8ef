"""The typed model of a package's API, and the pages that are made from it."""
