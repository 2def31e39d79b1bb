"""A frozen policy as users hold it. Loading and deciding one item need no pandas or pyarrow."""

import hashlib
import json
import warnings
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tactgate.answers import extract_answer
from tactgate.base import values
from tactgate.base.errors import InputError, few
from tactgate.policy.document import PolicyDocument, parse_policy, policy_file, read_policy
from tactgate.policy.gates import PROBABILITY
from tactgate.policy.signals import SIGNALS
from tactgate.policy.stages import models_to_draw
from tactgate.stats.candidates import (
    MAIN_CHANNEL,
    NO_ANSWER,
    NO_PRIMARY,
    Candidates,
    Samples,
    is_channel,
)

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Values = Sequence[Any]
Confidences = Values | Mapping[str, Values] | None
_ABSENT: Any = object()
_REPORTED = (
    "answer",
    "reason",
    "tied",
    PROBABILITY,
    *SIGNALS,
    "samples_used",
    "needs_samples",
    "disputed",
)


@dataclass(frozen=True)
class Decision:
    answer: str | None
    decision: str  # "ACCEPT" or "REVIEW"
    reason: str
    reason_code: str  # for programs: unlike the reason's wording, it never changes
    tied: bool
    p_correct: float | None  # None if dev was too small for a learned gate
    signals: dict[str, float | None]
    samples_used: int = 0  # where the policy stops early, none after these played a part
    needs_samples: int = 0  # how many more to draw before asking again; 0 when settled
    needs_models: tuple[str, ...] = ()  # the model to draw each of those from, if dev named any
    disputed_fields: tuple[str, ...] = ()  # of a record: where samples differ, least backed first

    @property
    def accepted(self) -> bool:
        return self.decision == "ACCEPT"


class Policy:
    """An immutable vote and gate, named by the SHA-256 of its JSON.

    It decides exactly as the workflow does. Its dev figures carry over only to items drawn like
    dev's.

        policy = Policy.load("results/frozen")
        decision = policy.decide(["18", "$18.00", "20"], [-0.1, -0.2, -0.9])
        decision.answer, decision.decision
    """

    def __init__(self, content: bytes, dev_items: "pa.Table | Path | None" = None) -> None:
        """`dev_items` lists the items that it was fitted on, or is the file of a policy beside
        which they are listed."""
        self._content, self._parts, self._dev_items = content, parse_policy(content), dev_items
        self._channels = self._parts.channels

    @classmethod
    def load(cls, path: str | Path, sha256: str | None = None) -> "Policy":
        """Load `policy.json`, or the folder that holds it.

        The file must match `sha256` or, if none is given, the `.sha256` file beside it. Only a
        hash that you kept elsewhere also guards against an edit of both files. It warns if this
        installation reads some of dev's spellings otherwise than the one that fitted the policy.
        """
        policy = cls(read_policy(path, sha256)[0], policy_file(path).absolute())
        for message in policy.parts.reading_warnings():
            warnings.warn(message, stacklevel=2)
        return policy

    def save(self, folder: str | Path) -> Path:
        """Write a `frozen` folder like the workflow's. It never replaces another policy."""
        from tactgate.library.table_io import save_frozen

        return save_frozen(self._content, self._parts, self._dev_items, Path(folder).expanduser())

    @property
    def content(self) -> bytes:
        return self._content

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self._content).hexdigest()

    @property
    def parts(self) -> PolicyDocument:
        """Its typed parts, in today's format."""
        return self._parts

    @property
    def document(self) -> dict[str, Any]:
        """A copy of the policy's JSON, in the format that it was written in."""
        return json.loads(self._content)

    @property
    def channels(self) -> list[str]:
        """The confidence channels that can change a decision."""
        return list(self._channels)

    def __repr__(self) -> str:
        return (
            f"<Policy {self.sha256[:12]}: {self._parts.vote.method} vote, {self._parts.gate.rule}>"
        )

    def decide(
        self,
        answers: Sequence[Any],
        confidences: Confidences = None,
        *,
        primary: Any = _ABSENT,
        group: Any = None,
        models: Sequence[Any] | None = None,
    ) -> Decision:
        """Decide one item from its samples' answers; None is a sample that gave no answer.

        `confidences` is one value a sample, or {channel: values} for several channels. `primary`
        is the answer that your system already ships, and `group` is for per-group votes. `models`
        names each sample's model or prompt, which a policy that was fitted on a pool needs.
        """
        parts, typed = self._parts, values.answer_texts(answers)
        channels = _channels(confidences, len(typed))
        if typed and (missing := [name for name in self._channels if name not in channels]):
            message = f"this policy uses {few(missing)}, not given here, so counted as missing"
            warnings.warn(message, stacklevel=2)
        own = [None] if primary is _ABSENT else values.answer_texts([primary])
        readings = parts.answers.read_item(typed) + parts.answers.read_item(own)
        vocabulary = sorted(filter(None, set(readings)))
        number = {None: NO_ANSWER} | {reading: at for at, reading in enumerate(vocabulary)}
        spelling = np.array([number[reading] for reading in readings])
        if primary is _ABSENT:
            spelling[-1] = NO_PRIMARY
        keys = [reading.key for reading in vocabulary]
        key_of = np.array([bisect_left(keys, key) for key in keys], dtype=int)
        sizes = np.array([len(typed)])
        named = _models(models, len(typed))
        samples = Samples(sizes, spelling[:-1], keys, key_of, channels, spelling[-1:], *named)
        groups = None if group is None else np.array([values.label(group, "group")], dtype=object)
        decided = parts.decide(Candidates(samples), groups)
        row = {name: decided[name].item() for name in _REPORTED if name in decided}
        reason = parts.reasons[row["reason"]]
        at = row["answer"]
        answer = vocabulary[at].shown if 0 <= at < len(vocabulary) else None
        if at >= len(vocabulary):
            key, sources = samples.assembled[at - len(vocabulary)]
            answer = parts.answers.record.spell(key, [vocabulary[each].shown for each in sources])
        return Decision(
            answer=answer,
            decision="REVIEW" if row["reason"] else "ACCEPT",
            reason=reason.text,
            reason_code=reason.code,
            tied=row["tied"],
            p_correct=row.get(PROBABILITY),
            signals={name: None if row[name] != row[name] else row[name] for name in SIGNALS},
            samples_used=(used := row["samples_used"]),
            needs_samples=(needed := row["needs_samples"]),
            needs_models=models_to_draw(parts.features, used, needed) if needed else (),
            disputed_fields=row.get("disputed", ()),
        )

    def decide_texts(
        self, texts: Sequence[str | None], confidences: Confidences = None, **item: Any
    ) -> Decision:
        """`decide` on whole completions, extracting their answers as the frozen settings say.

        `primary` may be a whole completion too, or a bare answer.
        """
        reader = self._parts.answers
        answers, stated = reader.read_texts(values.texts("texts", texts))
        channels: dict[str, Any] = _channels(confidences, len(answers))
        if stated is not None:
            channels[reader.channel_for_stated(MAIN_CHANNEL in channels)] = stated
        if isinstance(primary := item.get("primary"), str) and extract_answer(primary) != primary:
            item["primary"] = reader.read_texts([primary])[0][0]
        return self.decide(answers, channels, **item)

    def decide_table(self, table: Any, columns: Mapping[str, str] | None = None) -> "pd.DataFrame":
        """Decide trajectories (a DataFrame, an Arrow table or paths): a row an item, with the
        columns of `decisions.parquet`. `columns` names yours, as in config.yaml."""
        from tactgate.library.table_io import decide_table

        return decide_table(self._parts, table, columns or {}).to_pandas()


def _models(models: Sequence[Any] | None, size: int) -> tuple[Any, tuple[str, ...]]:
    """`Samples.model` and `Samples.models`."""
    if models is None:
        return None, ()
    given = [values.label(model, "a model") for model in values.listed("models", models)]
    if len(given) != size:
        raise InputError(f"models must have one name for each of the {size} answers")
    names = tuple(sorted(filter(None, set(given))))
    return np.array([bisect_left(names, name) if name else -1 for name in given], int), names


def _channels(confidences: Confidences, size: int) -> dict[str, Any]:
    if confidences is None:
        return {}
    given = confidences if isinstance(confidences, Mapping) else {MAIN_CHANNEL: confidences}
    channels = {name: values.numbers(name, each) for name, each in given.items()}
    for name, each in channels.items():
        if not (isinstance(name, str) and is_channel(name)):
            raise InputError(f"{name!r} is no channel: use 'confidence' or 'confidence_<name>'")
        if len(each) != size:
            raise InputError(f"{name!r} must have one value for each of the {size} answers")
    return channels
