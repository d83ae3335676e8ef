"""One module for each site generator: how it is recognised, and its paths, anchors and dialect."""
