"""Hold items, spellings, grades and decisions as Arrow tables."""
