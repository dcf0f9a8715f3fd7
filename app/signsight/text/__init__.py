"""Helpers for the text that we write: escaping, and phrases that several outputs share."""
