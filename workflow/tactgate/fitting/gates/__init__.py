"""Fit `p_correct`, and select the gate."""
