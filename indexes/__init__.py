"""The RedisVL schemas of the built-in entities."""
