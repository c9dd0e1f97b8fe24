"""Reads a device's DCGM samples from Prometheus. Names and units are unified here alone."""
