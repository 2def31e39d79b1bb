"""Implement the `json` kind, whose answers are records with fields."""
