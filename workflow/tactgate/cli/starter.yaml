# A tactgate study. Only the first two settings are needed; the commented ones show their defaults.
#
#   tactgate run dev    try settings as often as you like: holdout gold is not read
#   tactgate run        freeze the policy and score the holdout. Do this once: after it, a score
#                       under other settings is marked post hoc.

# One row a sample: item_id, answer (or text), and optionally confidence, group, sample_index, split.
# Parquet, CSV, TSV, JSON Lines or xlsx; a path, a folder, a glob or a list. Put a glob in quotes.
trajectories: traces.csv

# One row an item: item_id, gold. Or {dev: FILE, holdout: FILE}, where the holdout file may come later.
gold: gold.csv

# Your own column names, as ours: yours.
# columns: {item_id: question_id, answer: prediction, confidence: mean_logprob, gold: label}

# Which spellings are one answer. auto picks one of the others on dev, and says which.
# answers:
#   kind: auto              # or label, labels, number, date, choice, text, math, sentence, json

# Used where there is no split column. dev_fraction 1 means no holdout; by: group keeps groups whole.
# split: {dev_fraction: 0.5, seed: 0, by: item}

# vote:
#   method: auto            # auto | majority | tact | softmax | learned | blend | tact_group

# What the ACCEPT/REVIEW gate must achieve. Set one objective.
# gate:
#   min_error_capture: 0.8  # send at least this share of the errors to a person
#   # max_review: 0.15      # or: review at most this share of the items
#   # max_risk: 0.05        # or: certify that at most this share of accepted answers is wrong
#   # confidence: 0.9       #     ... with this confidence
#   # costs: {error: 1, review: 0.2}    # or: the least expected cost

# Stop sampling an item once more samples would not pay. Off unless set; the report shows the saving.
# # stopping: {keep: 0.95}

# results: results
# ledger: results.ledger    # remembers which gold was read when; keep it with the study
