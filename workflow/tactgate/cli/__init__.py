"""Each subcommand is a module with `add_arguments` and `run`. Heavy imports wait for `run`."""
