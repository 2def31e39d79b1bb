gate:
  max_review: 0.3
gold: gold.parquet
trajectories: traces.parquet
vote:
  method: fields
