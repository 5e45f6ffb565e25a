"""Networks, export, data sets, training and the search."""
