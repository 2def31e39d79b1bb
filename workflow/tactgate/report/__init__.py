"""Build the self-contained HTML report from a study's artifacts alone."""
