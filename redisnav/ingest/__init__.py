"""Pages become sections, chunks, vectors and writes."""
