"""Op tables, and the two-stage estimator of energy and latency."""
