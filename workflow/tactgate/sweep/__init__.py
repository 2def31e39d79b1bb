"""The simulation studies of the TACT paper, run on the estimators of this package."""
