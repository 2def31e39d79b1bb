"""Check a results folder against its own records, its ledger, and a recomputation."""
