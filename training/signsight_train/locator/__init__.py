"""Train the networks that find signs."""
