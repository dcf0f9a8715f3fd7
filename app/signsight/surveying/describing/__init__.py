"""The survey's stage after placing: read each placed sign, and record where the drives looked."""
