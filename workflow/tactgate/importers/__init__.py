"""Turn another tool's log into trajectories, gold and a config, for `tactgate import`.

A reader in `logs` turns a file into log entries, `item_assignment` gives each entry its item, and
`conversion` writes the result. `api` reads one response of a model, and sampling uses it too.
"""
