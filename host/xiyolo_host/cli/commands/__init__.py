"""One module a subcommand, each with a `command`. They import only click until they run."""
