"""Text that several outputs share: escaping, phrases, and the rows of the results CSV."""
