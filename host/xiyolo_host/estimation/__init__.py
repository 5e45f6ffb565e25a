"""From measurements to an estimator, and from an estimator to predictions."""
