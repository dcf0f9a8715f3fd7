"""Train the network that finds signs."""
