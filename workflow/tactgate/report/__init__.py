"""The self-contained HTML report, built from the artifacts alone."""
