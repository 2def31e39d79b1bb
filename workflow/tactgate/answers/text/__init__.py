"""Compare answers that are phrases or sentences."""
