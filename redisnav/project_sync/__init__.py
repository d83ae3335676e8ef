"""Keeping the index in line with projects: their redisnav.toml and their lock files. It works through `Ingester`."""
