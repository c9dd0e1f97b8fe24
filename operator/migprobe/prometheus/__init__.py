"""All I/O with Prometheus: access, transport and answers."""
