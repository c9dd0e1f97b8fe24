"""Recording rules for Prometheus. Pure: no I/O and no clock."""
