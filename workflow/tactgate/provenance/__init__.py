"""What each rule read and wrote, the holdout ledger, and which results are current."""
