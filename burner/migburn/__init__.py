"""A known GPU load that is its own witness."""
