"""What a project depends on, how to get a release, and how to read its code. Each ecosystem is one folder."""
