# The demo study: real traces of a small open model on arithmetic (see data/demo/README.md).
# `tactgate init` writes a config for your own files, with every common setting explained.

trajectories: data/demo/trajectories.parquet  # one row a sample
gold: data/demo/gold.parquet                  # one row an item

split: {dev_fraction: 0.5, seed: 0}           # a seeded hash of the id picks each item's side
vote: {method: auto}                          # the best of majority, tact and learned on dev
gate: {min_error_capture: 0.8}                # send at least 80% of the errors to a person
