"""Lines a series up with the true load."""
