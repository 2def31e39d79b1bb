"""Choose from dev how answers are read, and which form they should have."""
