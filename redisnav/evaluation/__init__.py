"""Scoring retrieval apart from answers. What is named here is all that a user's own adapter needs."""

from redisnav.evaluation.trace import RetrievalTrace, Target, ToolCall

__all__ = ["RetrievalTrace", "Target", "ToolCall"]
