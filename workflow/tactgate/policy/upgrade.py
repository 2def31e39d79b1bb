"""Bring older policies into today's shape as they load. Their files and hashes stay as they are."""

import math
from typing import Any

from tactgate.answers.records.record_reader import usual_units
from tactgate.base.errors import InputError
from tactgate.base.structs import as_json
from tactgate.policy.forms import AnyForm, Dates, Labels, Numbers, Records, option_form, values_of
from tactgate.policy.guards import USUAL_SHARE
from tactgate.policy.objectives import OBJECTIVES

Json = dict[str, Any]

_WITNESSED = 100  # A witness with fewer spellings than this has all of dev's.
_MAX_FIELDS = 300  # A reader with fewer fields than this has all of dev's.


def upgraded(policy: Json) -> Json:
    """Return a policy in today's format, with the guards that its own format lacked."""
    if policy["format"] == 1:
        policy = from_format_1(policy)
    return from_format_2(policy) if policy["format"] == 2 else policy


def from_format_2(old: Json) -> Json:
    answers = old["answers"]
    form = _witnessed_form(answers, old["dev"]["fit"]["items"])

    def guarded(policy: Json) -> Json:
        features = policy["features"] | {"form": as_json(form)}
        if features.get("words"):
            features["words"] = features["words"] | {"by_stance": False}
        return policy | {"features": features}

    units = usual_units(answers.get("fields", {}), answers.get("witness", {}))
    new = guarded(old) | {"format": 3, "answers": answers | {"units": units}}
    if baselines := old.get("rivals"):
        models = {name: guarded(each) for name, each in baselines["models"].items()}
        new["rivals"] = baselines | {"pool": guarded(baselines["pool"]), "models": models}
    return new


def _witnessed_form(answers: Json, items: int) -> AnyForm | None:
    """Return the form that a policy's kind, fields and witness show, if they show one."""
    kind, witness = answers["kind"], answers.get("witness", {})
    keys = sorted(set(filter(None, witness.values())))
    if kind == "json":
        return _witnessed_records(answers["fields"], keys)
    if kind == "sentence":
        return None
    if kind == "choice":
        return option_form(keys)
    numbers = Numbers(also=tuple(key for key in keys if not Numbers().fits(key)))
    if len(keys) > 1 and len(witness) < _WITNESSED and 10 * len(keys) <= items:
        return Labels(tuple(keys))
    dates = Dates(False, also=tuple(key for key in keys if not Dates(False).fits(key)))
    # A witness has one spelling of every odd shape, so it overstates the exceptions.
    likely = [form for form in (numbers, dates) if 5 * len(form.also) < len(keys)]
    return numbers if kind == "number" else next(iter(likely), None)


def _witnessed_records(kinds: dict[str, str], keys: list[str]) -> Records:
    values = [value for key in keys for value in values_of(key)]
    fields: dict[str, Numbers | Dates | None] = dict.fromkeys([*kinds, *(p for p, _ in values)])
    for path in (path for path, kind in kinds.items() if kind == "number"):
        fields[path] = Numbers(also=tuple(value for p, value in values if p == path))
    return Records(fields if len(kinds) < _MAX_FIELDS else None, least_fields=1)


def from_format_1(old: Json) -> Json:
    """Return a format 1 policy in format 2. Unknown keys stay, for strict loading to refuse."""
    if "guards" in old:
        raise InputError("format 1 has no `guards`")
    answers, gate, dev = old["answers"], dict(old["gate"]), dict(old["dev"])
    if "weights" in gate:
        gate["score"] = {"model": "unconstrained", "weights": gate.pop("weights")}
    if dev["certificate"]:
        dev["certificate"] = {
            k: v for k, v in dev["certificate"].items() if k != "certifiable_risk"
        }
    objective = next((name for name in OBJECTIVES if name in old["objective"]), None)
    samples = dev["profile"]["samples"]
    usual = max(0, math.floor(samples["mean"] - 1.3 * samples["sd"] + 0.5))
    return old | {
        "format": 2,
        "answers": answers
        | {"version": 1}
        | ({"kind": "plain"} if answers["kind"] == "auto" else {}),
        "gate": gate,
        "objective": {"name": objective, **old["objective"]},
        "dev": dev,
        "guards": {
            "samples": usual,
            "answered": usual,
            "channels": {
                name: _widened(*ends)
                | {"expected": dev["channel_coverage"].get(name, 0) >= USUAL_SHARE}
                for name, ends in _usual_ranges(old).items()
            },
        },
    }


def _usual_ranges(old: Json) -> dict[str, tuple[float, float]]:
    """Return where nearly all of each channel's values lay, since format 1 kept no extremes."""
    ends = {name: (s["knots"][0], s["knots"][-1]) for name, s in old["features"]["scales"].items()}
    if "beta" in (vote := old["vote"]):
        ends.setdefault(
            "confidence", (vote["mean"] - 3 * vote["sd"], vote["mean"] + 3 * vote["sd"])
        )
    return ends


def _widened(low: float, high: float) -> Json:
    """Widen a range by half on each side, but never past 0 or 1, where confidence scales end."""
    floor = 0.0 if low >= 0 else -math.inf
    ceiling = 0.0 if high <= 0 else 1.0 if high <= 1 and low >= 0 else math.inf
    margin = (high - low or abs(high) or 1) / 2
    return {"low": max(floor, low - margin), "high": min(ceiling, high + margin)}
