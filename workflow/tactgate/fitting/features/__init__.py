"""Measure what the features and the guards need to know about dev."""
