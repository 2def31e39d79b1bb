"""State a study's outcome in plain words, for someone who decides whether to ship the policy."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tactgate.base import layout
from tactgate.report.formatting import measured, per_thousand, percent, span

Json = Mapping[str, Any]

_AIMS = {
    "selective_risk": "that at most {} of its answers would be wrong",
    "error_capture": "to send at least {} of wrong answers to a person",
    "coverage": "to answer at least {} of questions",
    "cost": "to cost at most {} a question",
}
_MONITOR = "`tactgate apply` decides new questions, and `tactgate monitor` keeps checking."


def _about(share: float | None) -> str:
    if share is None:
        return "an unknown number"
    return f"about {per_thousand(share)}" if share else "none"


class Headline(NamedTuple):
    """A headline says what becomes of the questions. Without gold, some figures are None."""

    source: str
    coverage: float
    risk: float | None
    ungated_accuracy: float | None
    samples: float
    stopped: bool = False

    @property
    def wrong(self) -> float | None:
        """Return the share of all questions that are accepted with a wrong answer."""
        return 0.0 if not self.coverage else self.risk and self.risk * self.coverage

    @property
    def gate_is_useless(self) -> bool:
        """Return whether the gate reviews at least a tenth of the items without lowering risk."""
        if not self.risk or self.ungated_accuracy is None:
            return False
        return self.coverage <= 0.9 and self.risk >= 1 - self.ungated_accuracy

    def sentence(self) -> str:
        each = f"at {round(self.samples, 1):g} sample{'s' * (round(self.samples, 1) != 1)} each"
        answered, reviewed = per_thousand(self.coverage), per_thousand(1 - self.coverage)
        if not self.coverage:
            gated = f"none is answered automatically: all go to a person, {each}"
        else:
            gated = (
                f"{answered} are answered automatically, {_about(self.wrong)} of them wrongly, "
                f"and {reviewed} go to a person, {each}"
            )
        if self.ungated_accuracy is None:
            return f"Of 1,000 questions, {gated}."
        return (
            f"Of 1,000 questions, {gated}. With no gate{' and every sample' * self.stopped}, all "
            f"would be answered, {_about(1 - self.ungated_accuracy)} of them wrongly."
        )


class Advice(NamedTuple):
    answer: str  # the answer to "ship it?": yes, no, not proven or not tested
    evidence: str
    next_step: str


def applied_stopping(found: Mapping[str, Json]) -> Json | None:
    """Return the stopping artifact if it applies. `gate.json` is then only a comparison."""
    return found[layout.STOPPING] if found.get(layout.STOPPING, {}).get("applied") else None


def outcome(found: Mapping[str, Json]) -> Headline | None:
    """Return the holdout's figures once it is scored, and dev's until then."""
    if metrics := found.get(layout.METRICS):
        gate, accuracy = metrics["gate"], metrics.get("all_samples", metrics)["accuracy"]
        source = f"{gate['accepted'] + gate['reviewed']:,} holdout questions"
        figures = gate["coverage"], gate["selective_risk"], accuracy, metrics["samples"]["mean"]
        return Headline(source, *figures, stopped="all_samples" in metrics)
    if not (chosen := found.get(layout.GATE)):
        return None
    data, stopping = found[layout.SUMMARY]["dev"], applied_stopping(found)
    dev = chosen["expected"] | {"samples": data["samples"] / data["items"]}
    used = dev | ((stopping["chosen"] or stopping["expected"]) if stopping else {})
    source = f"the {chosen['items']:,} dev questions that the policy was chosen on"
    figures = used["coverage"], used["selective_risk"], dev["accuracy"], used["samples"]
    return Headline(source, *figures, stopped=bool(stopping and stopping["rule"]))


def against_majority(found: Mapping[str, Json]) -> str | None:
    """Return a sentence if majority voting picks answers at least as well as the policy's vote."""
    if not (metrics := found.get(layout.METRICS)) or metrics["vote"] == "majority":
        return None
    vote = metrics["votes"][metrics["vote"]]
    if vote["p_value"] is None or (vote["p_value"] < 0.05 and vote["gain"] > 0):
        return None
    how = "better than" if vote["p_value"] < 0.05 else "about as well as"
    return f"At picking the answer, a plain majority did {how} this policy's vote."


def _promised(promise: Json) -> str:
    if promise["metric"] == "cost":
        target, seen = f"{promise['target']:.3g}", promise["observed"]
        seen = seen if seen is None else "{:.3g} ({:.3g}–{:.3g})".format(seen, *promise["interval"])
    else:
        target = f"{100 * promise['target']:.4g}%"
        seen = promise["interval"] and measured(promise["observed"], promise["interval"])
    aim = f"The policy promised {_AIMS[promise['metric']].format(target)}"
    return f"{aim}; the holdout shows {seen}" if seen else aim


def _on_holdout(metrics: Json) -> Advice:
    promise, risks = metrics["promise"], metrics["gate"]["intervals"]["selective_risk"]
    promised = _promised(promise)
    if promise["verdict"] == "broken":
        return Advice(
            "no",
            f"{promised}, which misses that by more than chance.",
            "Find how the holdout differs from dev, refit, and test again on new questions.",
        )
    if metrics["status"] != "prospective":
        flaw = "it was no blind test: these questions' gold had been read before they were decided"
        if metrics["status"] == "revised":
            revision, first = metrics["revision"], metrics["revision"]["first_score"]
            flaw = (
                f"gold was changed for {revision['changed']:,} question(s) after the first score, "
                f"in which {percent(first['selective_risk'])} of automatic answers were wrong"
            )
        step = "Test this policy on new questions: name it under `policy` in a study of those."
        return Advice("not proven", f"{promised}. But {flaw}.", step)
    if promise["verdict"] == "untested" or risks is None:
        return Advice(
            "not tested",
            f"{promised}, but it has too little gold, or too few errors, to judge the answers by.",
            "Give gold for a random sample of the accepted questions, and of the reviewed ones.",
        )
    known = f"Of its automatic answers, {span(risks)} are wrong, with 95% confidence."
    known = "" if promise["metric"] == "selective_risk" else f" {known}"
    if promise["verdict"] == "held":
        evidence = f"{promised}, which bears that out in a blind test.{known}"
        return Advice("yes", evidence, f"Ship the frozen policy: {_MONITOR}")
    needed = promise["items_needed"]
    settle = f"test on about {needed:,} questions" if needed else "choose a stricter setting"
    return Advice(
        "not proven",
        f"{promised}, too near to tell.{known}",
        f"If you can live with up to {percent(risks[1])} wrong, ship it: {_MONITOR} To settle the "
        f"promise first, {settle}.",
    )


def why_none_accepted(found: Mapping[str, Json]) -> str:
    """Explain why the gate accepts no dev item."""
    chosen = found[layout.GATE]
    if stopping := applied_stopping(found):
        return stopping["summary"]
    if chosen["gate"]["review_all"]:
        return chosen["why"]
    if found[layout.SUMMARY]["dev"]["samples_per_item"]["max"] < chosen["gate"]["min_samples"]:
        return "One sample with no confidence gives nothing to judge by, so everything is reviewed."
    return "Only a gate that reviews everything meets the objective on dev."


def advice(found: Mapping[str, Json], figures: Headline) -> Advice:
    chosen = applied_stopping(found) or found.get(layout.GATE)
    if not figures.coverage:
        if chosen and not chosen["expected"]["accepted"]:
            step = (
                "Add gold or samples, or ask less of the gate; `tactgate run dev` shows the effect."
            )
            return Advice("no", f"It would save no work. {why_none_accepted(found)}", step)
        if not found[layout.POLICY]["dev"]["expected"]["accepted"]:
            return Advice("no", "It would save no work: it reviews everything.", "Fit another.")
        step = "Check that these questions have as many samples as dev's, and the same confidences."
        return Advice("no", "It would save no work: no holdout question was accepted.", step)
    if figures.gate_is_useless:
        return Advice(
            "no",
            f"Its automatic answers are wrong at least as often ({percent(figures.risk)}) as all "
            "answers are, so the reviews make them no safer.",
            "The model's agreement says nothing here. Add a confidence, a second model or gold.",
        )
    if metrics := found.get(layout.METRICS):
        return _on_holdout(metrics)
    evidence = "These figures come from the questions that it was chosen on."
    if figures.risk is None:
        evidence = "Without gold, nobody knows how many of its answers are wrong."
    elif chosen and chosen["certificate"] and not figures.stopped:
        evidence += f" {chosen['why']}"
    if layout.OUTLOOK in found:
        step = "Waiting for holdout gold. Run again when it is there."
    elif layout.POLICY in found:
        step = "There is no holdout. Test the frozen policy: name it under `policy` in a new study."
    else:
        step = "This run read no holdout gold. When the settings are final, use `tactgate run`."
    return Advice("not tested", evidence, step)
