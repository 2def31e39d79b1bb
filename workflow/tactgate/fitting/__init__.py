"""Fit a policy to dev items. Fitted numbers are rounded before anything uses them."""
