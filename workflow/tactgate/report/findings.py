"""State a study's findings in plain sentences, for the terminal summary and the report."""

from collections.abc import Iterable, Mapping
from typing import Any

from tactgate.base import layout
from tactgate.base.errors import few
from tactgate.report.formatting import measured, percent
from tactgate.report.headline import advice, applied_stopping, outcome, why_none_accepted

Json = Mapping[str, Any]

SOURCES = (
    layout.SUMMARY,
    layout.KIND,
    layout.DEV_GOLD,
    layout.POOLED,
    layout.GAMMA,
    layout.FIT_SUMMARY,
    layout.LABEL_FREE,
    layout.VOTE,
    layout.GATE,
    layout.STOPPING,
    layout.POLICY,
    layout.OUTLOOK,
    layout.REVEAL,
    layout.HOLDOUT_GOLD,
    layout.METRICS,
)
GRADING = {
    "verdicts": "An answer counts as right when most of the verdicts on it say so.",
    "whole_words": "An answer counts as right when an accepted answer stands in it as whole words, "
    "and is neither denied nor one of several guesses.",
}
UNVERIFIED_SIGN = (
    "The sign of γ is unverified: it was estimated without gold, and where the majority is "
    "usually wrong that gives the opposite of the true sign, which the alarms can miss."
)


def _vote(found: Mapping[str, Json]) -> Json:
    return found.get(layout.POLICY, found.get(layout.VOTE, {})).get("vote", {})


def confidence_finding(pooled: Json, gamma: Json, summary: Json, vote: Json) -> str:
    """Say whether confidence helps. Dev's γ is quoted only if the vote does not use another."""
    channels = summary["dev"]["answers_without_confidence"]
    answered = summary["dev"]["samples"] - summary["dev"]["samples_without_answer"]
    if channels.get("confidence", answered) == answered:
        return "These traces have no confidence column, so γ = 0 and TACT is majority voting."
    if not pooled["items"]:
        return "Without gold, dev cannot measure whether it helps."
    same = abs(vote.get("gamma", gamma["gamma"]) - gamma["gamma"]) < 1e-5
    facts = [] if pooled["d"] is None else [f"dev D = {pooled['d']:.2f} ± {pooled['se']:.2g}"]
    if gamma["gamma"]:
        helps, side = ("helps to rank samples", "more")
        if gamma["gamma"] < 0:
            helps, side = ("points the wrong way", "less")
        facts += [f"γ = {gamma['gamma']:.2f}"] * same
        finding = (
            f"It {helps}: within a question, right answers are {side} confident than wrong ones"
        )
    else:
        facts.append(gamma["reason"])
        where = " over all groups together" * bool(vote.get("groups"))
        finding = f"No usable signal in confidence{where}{', so γ = 0' * same}"
    source = "without this measure" if "sign_verified" in vote else "on a part of dev"
    return f"{finding} ({'; '.join(facts)})." + f" The vote estimates its γ {source}." * (not same)


def vote_name(vote: Json) -> str:
    settings = [
        f"{symbol} = {vote[name]:.2f}"
        for name, symbol in (("gamma", "γ"), ("beta", "β"))
        if name in vote
    ]
    settings += [f"{len(vote['groups'])} groups with their own"] if vote.get("groups") else []
    return vote["method"] + (f" ({', '.join(settings)})" if settings else "")


def vote_finding(fitted: Json) -> str:
    method, accuracy = fitted["vote"]["method"], fitted["accuracy"]
    sentence = f"{vote_name(fitted['vote'])}, because {fitted['reason']}."
    if accuracy:
        against = f" against majority's {percent(accuracy['majority'])}" * (method != "majority")
        sentence += f" Development accuracy {percent(accuracy[method])}{against}."
    return sentence


def gate_finding(found: Mapping[str, Json]) -> str:
    chosen = found[layout.GATE]
    row = next(row for row in chosen["candidates"] if row["selected"])
    if not row["accepted"]:
        return f"{row['name']}. {why_none_accepted(found)}"
    risk = "" if row["selective_risk"] is None else f", risk {percent(row['selective_risk'])}"
    figures = f"Development coverage {percent(row['coverage'])}{risk}."
    if applied_stopping(found):
        return f"`stopping` decides. For comparison, on every sample: {row['rule']}. {figures}"
    return f"{row['name']}: {row['rule']}. {chosen['why']} {figures}"


def accuracy_finding(metrics: Json) -> str:
    if metrics["accuracy"] is None:
        return "Accuracy cannot be told: one side of the gate has no gold."
    accuracy = measured(metrics["accuracy"], metrics["accuracy_interval"])
    items = metrics["gate"]["accepted"] + metrics["gate"]["reviewed"]
    sentence = f"Shipped answers are right on {accuracy} of {items:,} items."
    method = metrics["vote"] if metrics["vote"] != "majority" else "tact"
    vote, majority = metrics["votes"][method], metrics["votes"]["majority"]
    if vote["p_value"] >= 0.05:
        result = f"No detectable difference between {method} and majority"
    else:
        result = f"The {method} vote is {'better' if vote['gain'] > 0 else 'worse'} than majority"
    p = "p < 0.001" if vote["p_value"] < 0.001 else f"p = {vote['p_value']:.2g}"
    return (
        f"{sentence} {result}: {vote['accuracy']:.1%} against {majority['accuracy']:.1%}, "
        f"{vote['wins']:,} won and {vote['losses']:,} lost ({p})."
    )


def holdout_gate_finding(metrics: Json, policy: Json) -> str:
    gate, promise = metrics["gate"], metrics["promise"]["summary"]
    if not gate["accepted"]:
        if not policy["dev"]["expected"]["accepted"]:
            return promise
        return f"No item passed both the gate and its checks of samples and confidences. {promise}"
    coverage, risk = (
        measured(gate[n], gate["intervals"][n]) for n in ("coverage", "selective_risk")
    )
    if gate["selective_risk"] is None:
        return f"It accepts {coverage} of items, none of which has gold. {promise}"
    return f"It accepts {coverage} of items, and {risk} of those are wrong. {promise}"


def findings(found: Mapping[str, Json]) -> list[tuple[str, str]]:
    """Return (label, sentence) pairs from whichever of the `SOURCES` a study has so far."""
    if not (figures := outcome(found)):
        return statistics(found)
    answer, evidence, step = advice(found, figures)
    # Until there is a score, the summary has its own last word on what comes next.
    verdict = f"{answer.capitalize()}. {evidence}" + f" {step}" * (layout.METRICS in found)
    return [("Decision", figures.sentence()), ("Ship it?", verdict), *statistics(found)]


def statistics(found: Mapping[str, Json]) -> list[tuple[str, str]]:
    rows = []
    if kind := found.get(layout.KIND):
        rows.append(("Answers", f"Read as {kind['kind']}. {kind['reason']}"))
    graded = {
        found.get(name, {}).get("graded_by") for name in (layout.DEV_GOLD, layout.HOLDOUT_GOLD)
    }
    rows += [("Grading", text) for name, text in GRADING.items() if name in graded]
    if layout.GAMMA in found:
        sources = found[layout.POOLED], found[layout.GAMMA], found[layout.SUMMARY]
        rows.append(("Confidence", confidence_finding(*sources, _vote(found))))
    if layout.GATE in found:
        rows.append(("Vote", vote_finding(found[layout.VOTE])))
        rows.append(("Gate", gate_finding(found)))
    elif policy := found.get(layout.POLICY):
        adopted = f"vote {vote_name(policy['vote'])}, gate {policy['gate']['name']}"
        rows.append(("Adopted", f"Nothing was fitted here: {adopted}."))
    if offer := found.get(layout.STOPPING):
        rows.append(("Samples", offer["summary"]))
    gate = found.get(layout.POLICY, found.get(layout.GATE, {})).get("gate")
    if (
        gate
        and gate["subject"] != "vote"
        and (data := found[layout.SUMMARY]["all"])["primary_answers"]
    ):
        count = f"{data['primary_answers']:,} of {data['items']:,} items have a primary answer"
        rows.append(("Shipped", f"{count}. That is shipped and gated, not the vote's."))
    if metrics := found.get(layout.METRICS):
        rows.append(("Holdout", accuracy_finding(metrics)))
        rows.append(("Holdout gate", holdout_gate_finding(metrics, found[layout.POLICY])))
        if "all_samples" in metrics:
            rows.append(("All samples", metrics["all_samples"]["summary"]))
        status = metrics["status"].replace("_", " ")
        rows.append(("Status", f"{status}: {metrics['status_reason']}."))
    elif outlook := found.get(layout.OUTLOOK):
        decided = (
            f"{outlook['items']:,} items decided and sealed, {outlook['accepted']:,} accepted."
        )
        rows.append(("Holdout", f"{decided} {outlook['summary']}"))
    return rows


def warnings(documents: Iterable[Json], vote: Json) -> list[str]:
    # `semi` never guesses a sign: where its labelled items give none, its γ is 0.
    guessed = vote.get("sign_verified") is False and vote["method"] != "semi"
    unverified = [UNVERIFIED_SIGN] if guessed else []
    return unverified + [text for document in documents for text in document.get("warnings", [])]


def fallback_warnings(estimate: Json) -> list[str]:
    """Say where a label-free estimate fell back to majority voting, and why."""
    overall = f"The {estimate['method']} estimate of γ is 0: {estimate['reason']}."
    alarmed: dict[str, list[str]] = {}
    for name, group in estimate.get("groups", {}).items():
        if any(group["alarms"].values()):
            alarmed.setdefault(group["reason"], []).append(name)
    in_groups = [f"γ is 0 in group(s) {few(names)}: {why}." for why, names in alarmed.items()]
    return in_groups if estimate["gamma"] else [overall, *in_groups]


def study_warnings(found: Mapping[str, Json]) -> list[str]:
    estimate = found.get(layout.LABEL_FREE)
    fallbacks = fallback_warnings(estimate) if estimate else []
    return list(dict.fromkeys(fallbacks + warnings(found.values(), _vote(found))))
