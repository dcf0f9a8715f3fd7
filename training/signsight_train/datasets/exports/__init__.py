"""Photos with boxes, as labelling tools export them."""
