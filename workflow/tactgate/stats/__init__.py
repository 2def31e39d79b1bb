"""Compute statistics on flat arrays. Nothing here knows of files, ids or policies."""
