"""Readers for plain layouts: class folders, the names of their parts, and CSV label tables."""
