"""Grammars of what signs say. Each turns an OCR text into its possible meanings, with weights."""
