"""Define the study's steps, run their jobs, and supervise Snakemake."""
