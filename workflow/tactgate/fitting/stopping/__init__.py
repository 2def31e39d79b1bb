"""Fit the stages of a policy that stops sampling early."""
