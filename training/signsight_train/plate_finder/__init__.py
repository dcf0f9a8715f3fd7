"""Train the network that tells whether a supplementary plate hangs below a sign."""
