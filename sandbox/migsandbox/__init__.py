"""A local cluster for the demo and the tests: a real control plane, and stand-in nodes."""
