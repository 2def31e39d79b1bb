"""Check a results folder against its own job records, its ledger, and a recomputation."""
