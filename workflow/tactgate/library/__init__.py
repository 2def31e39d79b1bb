"""Fit, save, load and decide without Snakemake. `import tactgate` exports these functions."""
