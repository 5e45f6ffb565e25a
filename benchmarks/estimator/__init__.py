"""How well, and how fast, the estimator predicts."""
