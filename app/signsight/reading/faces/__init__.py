"""Find and rectify the face of a sign, and tell where on it the text and the symbols are."""
