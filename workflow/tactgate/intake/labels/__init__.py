"""Read gold answers, verdicts and filled-in sheets."""
