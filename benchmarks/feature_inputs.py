"""Generate seeded trajectories and gold for each feature, in any size."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
_FRAMES = (
    "As far as I can tell it was {}, who came from {}.",
    "The records of {1} name {0} as the one who did it.",
    "{} did, and it happened somewhere near {}.",
)
_FORMULAS = (
    (r"\frac{{{0}}}{{{1}}}", r"\dfrac{{{0}}}{{{1}}}", "{0}/{1}"),
    (r"{0}\sqrt{{{1}}}", r"\sqrt{{{1}}} \cdot {0}"),
    ("x^2 + {0}x + {1}", "{1} + {0}x + x^{{2}}"),
    (r"({0}, {1}\pi]", r"\left({0},{1}\pi\right]"),
)


def _name(number: int) -> str:
    return "".join(_SYLLABLES[number // 70**place % 70] for place in range(3)).title()


@dataclass(frozen=True)
class Case:
    """A case describes a feature's inputs. `spell` writes an item's value, wrong by `off`."""

    items: int
    spell: Callable[["Case", random.Random, int, int], str]
    spell_gold: Callable[["Case", random.Random, int, int], str] | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    column: str = "answer"
    samples: int = 8  # samples of each model
    models: int = 1
    fields: int = 6
    lines: int = 40  # lines in a completion, at about 50 characters each
    batches: int = 1  # batches that `monitor` reads
    studies: int = 1  # studies in the ledger

    def tables(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        rng, rows, gold = random.Random(seed), [], []
        for item in range(self.items):
            name, value, ease = f"s{seed}-{item}", rng.randrange(10**6), rng.betavariate(1.6, 1)
            gold.append((name, (self.spell_gold or self.spell)(self, rng, value, 0)))
            for index in range(self.samples * self.models):
                model = index % self.models
                off = 0 if rng.random() < ease else 1 + model + int(rng.expovariate(0.4))
                answer = None if rng.random() < 0.02 else self.spell(self, rng, value, off)
                rows.append(
                    (name, index, f"m{model}", answer, rng.gauss(-0.5 - 0.1 * (off > 0), 0.2))
                )
        names = ["item_id", "sample_index", "model", self.column, "confidence"]
        traces = pd.DataFrame(rows, columns=names).drop(columns=["model"] * (self.models == 1))
        return traces, pd.DataFrame(gold, columns=["item_id", "gold"])


def number(case: Case, rng: random.Random, value: int, off: int) -> str:
    return str(value % 5000 + off)


def completion(case: Case, rng: random.Random, value: int, off: int) -> str:
    a, b = rng.randrange(999), rng.randrange(99)
    work = (
        f"Step {n}: adding {a + n} to {b} gives **{a + b + n}** so far." for n in range(case.lines)
    )
    ending = rng.choice(
        ("The answer is {}.", r"So we get $\boxed{{{}}}$.", "That leaves {} in all.")
    )
    return "\n".join([*work, ending.format(number(case, rng, value, off))])


def formula(case: Case, rng: random.Random, value: int, off: int) -> str:
    return rng.choice(_FORMULAS[value % 4]).format(value % 997 + 2 + off, value // 997 + 2)


def record(case: Case, rng: random.Random, value: int, off: int) -> str:
    wrong = {rng.randrange(case.fields) for _ in range(min(off, 2))}
    values = [value * (n + 1) % 99_991 + off * (n in wrong) for n in range(case.fields)]
    spelled = [(f"field_{n}", (v / 100, _name(v), [v, n])[n % 3]) for n, v in enumerate(values)]
    return json.dumps(dict(rng.sample(spelled, case.fields)), indent=rng.choice([None, 2]))


def person(case: Case, rng: random.Random, value: int, off: int) -> str:
    return _name(value + off)


def sentence(case: Case, rng: random.Random, value: int, off: int) -> str:
    return rng.choice(_FRAMES).format(_name(value + off), _name(rng.randrange(500)))
