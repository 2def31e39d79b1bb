"""Read the log formats of evaluation tools and batch APIs."""
