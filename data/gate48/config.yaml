# 48 constructed cases that show how the gate is selected. No model produced them.
# Paths start from the folder that the run starts in.

trajectories: data/gate48/trajectories.csv
gold: data/gate48/gold.csv
results: results-gate48

split: {dev_fraction: 1.0}  # dev only: too few cases for a holdout

# case-01 escapes P2: its samples agree, but not with the primary answer. This candidate catches it:
# gate:
#   candidates:
#     - {name: LOW_SUPPORT, review_if: [{signal: support, below: 0.8}]}
