"""`tactgate import`: turn another tool's log into trajectories, gold and a config.

A reader (`lm_eval`, `inspect_log`, `batch`, `hf_wide`) turns a file into the records of
`log_record`. `placing` says which item each belongs to, and `conversion` writes the result.

`responses`, `api_errors`, `tool_calls` and `cache_hits` read one response of a model. Sampling uses
them too, and they import no table library and no client.
"""
