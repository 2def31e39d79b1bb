"""Decide new traces with a shipped policy, queue them for review, and keep checking its promise."""
