"""Score a model folder, or a running server, on labelled pictures."""
