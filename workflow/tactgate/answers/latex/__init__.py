"""Implement the `math` kind, which compares formulas by value."""
