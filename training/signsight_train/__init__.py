"""Train, export and score models for SignSight. Needs the extra `train`."""
