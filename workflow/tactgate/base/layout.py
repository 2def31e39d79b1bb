"""Name the files in a results folder. `pipeline.steps` says which rule writes each file."""

from pathlib import Path

GATHERED = "gathered/{shard}.arrow"
ROSTER = "gathered/items.parquet"
INTAKE = "gathered/intake.json"
SUMMARY = "prepared/summary.json"
SPELLINGS = "prepared/spellings.parquet"
SAMPLES = "prepared/{split}/{shard}.arrow"
GOLD_ROWS = "{split}/gold_rows.parquet"
GRADES = "{split}/gold/{shard}.parquet"
GRADING = "{split}/gold.json"
DEV_GOLD, HOLDOUT_GOLD = GRADING.format(split="dev"), GRADING.format(split="holdout")
KIND = "dev/kind.json"
SHARD_DISCRIMINATION = "dev/discrimination/{shard}.parquet"
DISCRIMINATION = "dev/item_discrimination.parquet"
POOLED = "dev/pooled.json"
GAMMA = "dev/gamma.json"
FIT_SAMPLE = "dev/fit_sample.arrow"
FIT_GRADES = "dev/fit_sample_gold.parquet"
FIT_SUMMARY = "dev/fit_sample.json"
CONSENSUS_SAMPLE = "dev/consensus_sample.arrow"
DUPLICATES = "dev/duplicates.parquet"
LABEL_FREE = "dev/label_free.json"
VOTE = "dev/vote.json"
TRIES = "dev/tries.json"
GATE_ITEMS = "dev/gate_items.parquet"
GATE_CANDIDATES = "dev/gate_candidates.csv"
RISK_COVERAGE = "dev/risk_coverage.csv"
GATE = "dev/gate.json"
MODELS = "dev/models.json"
STOPPING = "dev/stopping.json"
SAMPLE_BUDGET = "dev/sample_budget.json"  # only in format 1
DEV_REPORT = "dev/report.html"
POLICY = "frozen/policy.json"
POLICY_HASH = "frozen/policy.sha256"
DEV_ITEMS = "frozen/dev_items.parquet"
PRIOR_READS = "frozen/prior_reads.json"
SHARD_DECISIONS = "holdout/decisions/{shard}.parquet"
DECISIONS = "holdout/decisions.parquet"
DECISIONS_HASH = "holdout/decisions.sha256"
OUTLOOK = "holdout/outlook.json"
REVEAL = "holdout/reveal.json"
SCORED = "holdout/scored.parquet"
METRICS = "holdout/metrics.json"
REPORT = "report.html"
SWEEP_PART = "sweep/parts/{shard}.csv"
SWEEP_ACCURACY = "sweep/accuracy.csv"
SWEEP_TABLES = "sweep/tables.md"
SWEEP_FIGURE = "sweep/kappa.png"

PROVENANCE = "provenance"
LOGS = "logs"
RUN_LOG = "logs/snakemake.log"
HISTORY = "history"
LOST = "lost.json"  # in an entry of the history
SET_ASIDE = "set_aside"
SCRATCH = ".scratch"
FOLDERS = ("gathered", "prepared", "dev", "frozen", "holdout", "sweep", PROVENANCE)


def of_split(pattern: str, split: str) -> str:
    return pattern.replace("{split}", split)


def shard_names(count: int) -> list[str]:
    return [f"{shard:03d}" for shard in range(count)]


def job_name(rule: str, shard: str | None = None) -> str:
    return rule if shard is None else f"{rule}.{shard}"


def job_record_name(job: str) -> str:
    return f"{PROVENANCE}/{job}.json"


def files_in(results: Path) -> list[str]:
    """List the artifacts and job records in a results folder, as relative paths."""
    paths = [results / REPORT, *(p for folder in FOLDERS for p in (results / folder).rglob("*"))]
    return sorted(path.relative_to(results).as_posix() for path in paths if path.is_file())


def owning_results(results: Path) -> Path:
    """Return the results folder that a history entry belongs to, or any other folder as it is."""
    whole = results.resolve()
    inside = whole.parent.name == HISTORY and (whole.parent.parent / LOGS).is_dir()
    return whole.parent.parent if inside else results


def default_ledger(results: Path) -> Path:
    results = results if results.name not in ("", "..") else results.resolve()
    return results.with_name(f"{results.name}.ledger")
