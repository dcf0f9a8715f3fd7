"""Calibrate the camera, triangulate each tracked sign, and drop false positives and duplicates."""
