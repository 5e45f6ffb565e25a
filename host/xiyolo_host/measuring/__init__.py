"""Live measurement: one model, and sweeps of many."""
