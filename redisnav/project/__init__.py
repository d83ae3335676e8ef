"""A project's dependencies, and the versions that it uses."""
