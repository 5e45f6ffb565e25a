"""The `xiyolo-host` command line: it parses and prints, and nothing else."""
