"""Score the sealed decisions against the revealed gold, overall and by group."""

from tactgate.base import layout
from tactgate.evaluation.model_comparison import compare_models
from tactgate.evaluation.sanity_checks import alignment_warning
from tactgate.evaluation.savings import summarise_savings
from tactgate.evaluation.scoring import score_decisions, summarise_scores
from tactgate.pipeline import artifacts
from tactgate.pipeline.recorded import RecordedJob
from tactgate.provenance.status import score_event
from tactgate.tables.items import flags


def main(job: RecordedJob) -> None:
    grades = artifacts.by_id(job, layout.GRADES, "holdout")
    policy, _ = artifacts.frozen_policy(job)
    scored = score_decisions(job.read(layout.DECISIONS), grades, policy.answers)
    job.meanwhile(job.write, layout.SCORED, scored)
    metrics = summarise_scores(scored, policy) | compare_models(scored, policy)
    metrics |= summarise_savings(scored, policy)
    known = scored.select(["answer_majority", "gold", "correct_majority"])
    known = known.filter(known["gold"].is_valid())
    answers, gold, right = (column.combine_chunks() for column in known.columns)
    metrics["warnings"] += alignment_warning(answers, gold, flags(right).mean(), "the holdout")
    reveal = {name: value for name, value in job.read(layout.REVEAL).items() if name != "warnings"}
    job.write(layout.METRICS, reveal | metrics)
    job.enter(score_event(reveal | metrics))
