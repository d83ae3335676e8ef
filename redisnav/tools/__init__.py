"""One registry of tools, from which the CLI, HTTP, MCP and OpenAI forms all come."""
