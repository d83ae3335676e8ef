"""Settings, the file that holds them, and the trust that it needs."""
