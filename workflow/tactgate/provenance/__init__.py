"""Record what each job read and wrote, and keep the ledger of gold readings."""
