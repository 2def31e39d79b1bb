gate:
  max_risk: 0.2
gold: gold.parquet
stopping:
  keep: 0.8
trajectories: traces.parquet
