gold: gold.parquet
stopping:
  keep: 0.8
trajectories: traces.parquet
