"""The workflows that join the device, the estimator, training and the search."""
