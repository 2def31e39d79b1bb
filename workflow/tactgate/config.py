"""Check a study's config, and fill in the schema's defaults."""

import copy
import json
import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from tactgate.answers import KINDS
from tactgate.answers.extraction.user_pattern import compiled
from tactgate.answers.kinds import FIELD_KINDS
from tactgate.base.errors import InputError, few
from tactgate.base.installation import SCHEMA
from tactgate.base.paths import listed_patterns
from tactgate.base.settings import bounded
from tactgate.policy.objectives import OBJECTIVES
from tactgate.policy.votes import VOTES

Config = dict[str, Any]

_RESERVED_NAME = re.compile(r"P[0-6]_.*|LEARNED|LEAST_AGREED|RISK_BOUND|REVIEW_ALL")


@cache
def schema() -> dict[str, Any]:
    """Load the config's schema, and add the answer kinds, votes and objectives that are defined."""
    whole = json.loads(SCHEMA.read_bytes())
    answers, vote, gate = (
        whole["properties"][n]["properties"] for n in ("answers", "vote", "gate")
    )
    answers["kind"]["enum"], vote["method"]["enum"] = ["auto", *KINDS], ["auto", *VOTES]
    answers["fields"]["additionalProperties"] = {"enum": list(FIELD_KINDS)}
    whole["$defs"] |= msgspec.json.schema_components(OBJECTIVES.values())[1]
    for objective in OBJECTIVES.values():
        fields = whole["$defs"][objective.__name__]["properties"]
        gate |= {name: fields[name] for name in objective.__struct_fields__}
    return whole


def _schema_errors(value: Any) -> list[str]:
    """Return each violation as `where: what`. A node's `description` says what it expects."""
    from jsonschema import Draft202012Validator

    messages = []
    for error in Draft202012Validator(schema()).iter_errors(value):
        path, node = [str(part) for part in error.absolute_path], error.schema
        if error.validator == "additionalProperties":
            known = list(node.get("properties", {}))
            for key in (key for key in error.instance if key not in known):
                close = get_close_matches(str(key).lower(), known, 1)
                hint = f"did you mean {close[0]!r}?" if close else f"known: {', '.join(known)}"
                messages.append(f"unknown setting {'.'.join([*path, str(key)])!r}; {hint}")
            continue
        cause = error.message
        if "description" in node and error.validator != "required":
            cause = f"{str(error.instance)[:80]!r} is not {node['description']}"
        messages.append(f"{'.'.join(path)}: {cause[:300]}" if path else cause[:300])
    return sorted(messages, key=lambda message: not message.startswith("unknown"))


def _typed(value: Any, node: Mapping[str, Any]) -> Any:
    """Convert values to the schema's types. `--config` and YAML's `5e-2` give numbers as text."""
    if "$ref" in node:
        node = schema()["$defs"][node["$ref"].rpartition("/")[2]]
    if isinstance(value, dict):
        return {k: _typed(v, node.get("properties", {}).get(k, {})) for k, v in value.items()}
    if isinstance(value, list):
        return [_typed(item, node.get("items", {})) for item in value]
    word = str(value).strip().lower()
    kinds = node.get("type", "integer" if "anyOf" in node else "")
    if "boolean" in kinds and word in ("true", "false"):
        return word == "true"
    if kinds in ("number", "integer") and re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", word):
        number = float(word)
        return int(number) if kinds == "integer" and number.is_integer() else number
    return word if "enum" in node or "anyOf" in node else value


def _with_defaults(value: Config, node: Mapping[str, Any]) -> Config:
    filled = dict(value)
    for name, child in node["properties"].items():
        if "default" in child:
            filled.setdefault(name, copy.deepcopy(child["default"]))
        elif "properties" in child:
            filled[name] = _with_defaults(filled.get(name, {}), child)
    return filled


def _keep_one_objective(given: Config, gate: Config) -> None:
    named = [name for name in OBJECTIVES if name in given]
    if len(named) > 1:
        raise InputError(f"gate: set one objective, not {' and '.join(named)}")
    chosen = next(iter(named or OBJECTIVES))
    kept = set(OBJECTIVES[chosen].__struct_fields__)
    for name in OBJECTIVES.keys() - {chosen}:
        for setting in set(OBJECTIVES[name].__struct_fields__) - kept:
            if setting in given:
                raise InputError(f"gate.{setting} goes with gate.{name}, which is not set")
            gate.pop(setting, None)


def _check_together(given: Config, config: Config) -> None:
    names = [candidate["name"] for candidate in config["gate"]["candidates"]]
    if taken := [n for n in names if names.count(n) > 1 or _RESERVED_NAME.fullmatch(n)]:
        raise InputError(f"gate.candidates: the name(s) {few(dict.fromkeys(taken))} are taken")
    for name in ("pattern", "stated_confidence"):
        if isinstance(pattern := config["answers"][name], str):
            compiled(pattern, f"answers.{name}")
    if needs_dev_gold(config) and gold_files(config, "dev") is None:
        where = "gold.dev" if "gold" in given else "gold"
        raise InputError(f"{where!r} is missing; it names the file of right answers")


def _check_gold_is_no_answer(config: Config) -> None:
    """Refuse a config that would read both the samples and the gold from one column of a file."""
    columns = config["columns"]
    answer = columns.get("answer", None if "text" in columns else "answer")
    named = (gold_files(config, "dev"), gold_files(config, "holdout"), config["trajectories"])
    *gold, traces = (set(map(Path, listed_patterns(files or []))) for files in named)
    if traces & set.union(*gold) and str(answer).casefold() == columns.get("gold", "").casefold():
        raise InputError(
            f"column {answer!r} would be both the gold and the sampled answer. Name the samples' "
            "column too, with `columns: {answer: NAME}` or `columns: {text: NAME}`"
        )


def check_config(settings: Mapping[str, Any]) -> Config:
    """Check the settings and return the complete config. Checking that again changes nothing."""
    given = _typed(bounded(settings), schema())
    if errors := _schema_errors(given):
        raise InputError("; ".join(errors[:3]))
    config = _with_defaults(given, schema())
    _keep_one_objective(given.get("gate", {}), config["gate"])
    _check_together(given, config)
    _check_gold_is_no_answer(config)
    return config


def check_columns(columns: Mapping[str, str]) -> dict[str, str]:
    if not columns:
        return {}
    return check_config({"trajectories": "-", "gold": ".", "columns": columns})["columns"]


def needs_dev_gold(config: Mapping[str, Any]) -> bool:
    vote = VOTES.get(config["vote"]["method"])
    return not config["policy"] and (vote is None or vote.needs_gold)


def gold_files(config: Mapping[str, Any], split: str) -> Any:
    gold = config["gold"]
    return gold.get(split) if isinstance(gold, dict) else gold
