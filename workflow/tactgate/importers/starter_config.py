"""Compose the config.yaml that an import or a sampling run leaves beside its tables."""

import yaml

TRAJECTORIES = "trajectories.parquet"
GOLD = "gold.parquet"
CONFIG = "config.yaml"
GOLD_TO_ADD = "gold.csv"
NO_GOLD = {"dev": GOLD_TO_ADD, "holdout": GOLD_TO_ADD}


def config_text(command: str, kind: str, pattern: str | None, has_gold: bool) -> str:
    if has_gold:
        gold = ["# The accepted answers of each item.", setting("gold", GOLD)]
    else:
        gold = [
            f"# There was no gold. Add {GOLD_TO_ADD} here with the columns item_id and gold,",
            f"# one row for each accepted answer, and the ids spelled as in {TRAJECTORIES}.",
            "# The holdout's gold may be a separate file that does not exist yet.",
            setting("gold", NO_GOLD),
        ]
    lines = [
        f"# Written by `tactgate {command}`. In this folder, run: tactgate run dev",
        "",
        "# One row for each sample.",
        setting("trajectories", TRAJECTORIES),
        "",
        *gold,
        "",
        "# Which spellings are one answer; auto chooses on dev. `pattern` finds the answer.",
        setting("answers", {"kind": kind} | ({"pattern": pattern} if pattern else {})),
    ]
    return "\n".join(lines) + "\n"


def setting(key: str, value: object) -> str:
    return yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True).rstrip()
