"""A module a rule: each reads its artifacts from a job, calls the package, and writes its own."""
