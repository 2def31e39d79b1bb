gate:
  max_review: 0.3
gold: gold.parquet
stopping:
  keep: 0.8
trajectories: traces.parquet
