"""The options of a call, and the results that it returns."""
