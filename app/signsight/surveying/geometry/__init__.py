"""Basic geometry for surveys: map coordinates, lens models, and optical flow between frames."""
