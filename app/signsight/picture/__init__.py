"""From a file or an array to upright RGB pixels."""
