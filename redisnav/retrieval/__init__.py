"""Routes, hops, ranking, and packing to a budget."""
