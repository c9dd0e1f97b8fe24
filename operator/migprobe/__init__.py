"""Checks GPU and MIG utilization telemetry on Kubernetes against a known load."""
