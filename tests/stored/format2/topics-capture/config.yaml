gold: gold.parquet
trajectories: traces.parquet
