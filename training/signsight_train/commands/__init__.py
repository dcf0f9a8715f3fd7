"""The implementations of the `signsight-train` commands, and the steps that only they need."""
