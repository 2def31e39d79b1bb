answers:
  pattern: '(?<=RESULT: )\d+(?= \()'
gold: gold.parquet
trajectories: traces.parquet
