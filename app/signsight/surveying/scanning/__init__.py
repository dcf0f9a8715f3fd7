"""Run the detector over every frame of a video or photo, and cache what it finds."""
