"""Draw and save the copies with labelled bounding boxes that `predict --annotate` writes."""
