"""From trajectory files in any row order to checked shards of whole items."""
