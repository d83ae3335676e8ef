"""The HTTP server, thin: routes, tokens, the MCP and A2A mounts, and the explorer."""
