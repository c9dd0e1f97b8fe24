"""A GPU load generator that measures and checks its own work."""
