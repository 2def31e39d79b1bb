"""Fit the votes, and choose the one that the policy uses."""
