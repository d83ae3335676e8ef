"""Hand over a whole question: the agent, its checks and its runs."""
