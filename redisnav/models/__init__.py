"""Embedders, the reranker and the token counter. Each loads its model on first use."""
