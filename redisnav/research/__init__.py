"""Answering a whole question with checked citations: the agent, its checks and its stored runs."""
