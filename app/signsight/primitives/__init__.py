"""Array helpers and the bounding box, which every other package uses."""
