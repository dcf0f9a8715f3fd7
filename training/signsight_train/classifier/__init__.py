"""Train the network that names signs."""
