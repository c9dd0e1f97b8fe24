"""The passive checks over a live Prometheus. It does the aggregating, so answers stay small."""
