"""Readers for the layouts in which people keep labelled pictures."""
