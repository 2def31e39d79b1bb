"""Rerun the simulation studies of the TACT paper on the estimators of this package."""

# Each part is one job, which runs an equal share of the (cell, seed) pairs.
PARTS = ("1", "2", "3", "4")
