"""Run the steps under Snakemake, and report on the run."""
