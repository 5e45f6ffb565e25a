"""Networks as graphs of primitive ops, the genomes that describe them, and their weights."""
