"""Turn trajectory files in any row order into checked shards of whole items."""
