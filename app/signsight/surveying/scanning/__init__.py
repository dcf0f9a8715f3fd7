"""Run the sign detector over the frames of each video and photo, and cache what it finds."""
