"""`tactgate import`: turn another tool's log into trajectories, gold and a config.

A reader (`lm_eval`, `inspect_log`, `batch`, `hf_wide`) turns a file into `records`. `items` says
which item each record belongs to, `study` writes the result, and `command` is the command line.
"""
