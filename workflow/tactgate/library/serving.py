"""Load a frozen policy and decide with it. Deciding one item needs no pandas or pyarrow."""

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
_NOT_GIVEN: Any = object()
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
    """A decision gives one item's answer, and says whether to ship it or send it to a person.

    Attributes:
        answer: The answer to ship or to review, or None if there is none.
        decision: "ACCEPT" or "REVIEW".
        reason: Why, in words for people.
        reason_code: Why, for programs. Unlike the wording, a code never changes.
        tied: Whether the vote was tied.
        p_correct: The estimated chance that the answer is right, or None if dev was too small for
            a learned gate.
        signals: The item's `agreement`, `margin`, `entropy`, `distinct`, `support` and
            `confidence`. A signal that cannot be measured is None.
        samples_used: How many samples played a part. A policy that stops early ignores the rest.
        needs_samples: How many more samples to draw before asking again, or 0 once it is settled.
        needs_models: The model to draw each of those samples from, if the policy picks the models.
        disputed_fields: The fields of a JSON answer in which samples differ, least backed first.

    Example:
        >>> from tactgate import Policy
        >>> policy = Policy.load("results/frozen")
        >>> decision = policy.decide(["7", "7", "7", "8", "8", "9", "12", None], [0.5] * 8)
        >>> decision.answer, decision.decision, decision.reason_code
        ('7', 'REVIEW', 'p_correct_below')
    """

    answer: str | None
    decision: str
    reason: str
    reason_code: str
    tied: bool
    p_correct: float | None
    signals: dict[str, float | None]
    samples_used: int = 0
    needs_samples: int = 0
    needs_models: tuple[str, ...] = ()
    disputed_fields: tuple[str, ...] = ()

    @property
    def accepted(self) -> bool:
        """This is true if the answer may ship without review."""
        return self.decision == "ACCEPT"


class Policy:
    """A policy is an immutable vote and gate, named by the SHA-256 of its JSON.

    It decides exactly as the workflow does. Its dev figures carry over only to items drawn like
    dev's. Get one from `Policy.load` or `fit`, since the constructor checks no hash.

    Args:
        content: The bytes of a `policy.json` in any released format.
        dev_items: The table of items that it was fitted on, or the path of a `policy.json` beside
            which they are listed. Only `save` needs it.

    Raises:
        InputError: The bytes are not a policy that this release understands.

    Example:
        >>> from tactgate import Policy
        >>> policy = Policy.load("results/frozen")
        >>> policy.decide(["18"] * 8, [0.9] * 8).accepted
        True
    """

    def __init__(self, content: bytes, dev_items: "pa.Table | Path | None" = None) -> None:
        self._content, self._parts, self._dev_items = content, parse_policy(content), dev_items
        self._channels = self._parts.channels

    @classmethod
    def load(cls, path: str | Path, sha256: str | None = None) -> "Policy":
        """Load a policy, and check its hash.

        It warns if this installation reads some of dev's spellings differently from the one that
        fitted the policy.

        Args:
            path: A `policy.json`, its folder, or a results folder such as `results/history/HASH`.
            sha256: The expected hash. By default it is read from the `.sha256` file beside the
                policy. Only a hash that you kept elsewhere guards against an edit of both files.

        Raises:
            InputError: The file cannot be read, has no hash or another one, or is not a policy.

        Example:
            >>> from tactgate import Policy
            >>> Policy.load("results/frozen").channels
            ['confidence']
        """
        policy = cls(read_policy(path, sha256)[0], policy_file(path).absolute())
        for message in policy.parts.reading_warnings():
            warnings.warn(message, stacklevel=2)
        return policy

    def save(self, folder: str | Path) -> Path:
        """Write a `frozen` folder like the workflow's. It never replaces another policy.

        Args:
            folder: The folder to write, which is made if need be.

        Returns:
            The folder's path.

        Raises:
            InputError: The folder holds another policy, or this one's dev items are unknown.

        Example:
            >>> import tactgate
            >>> policy = tactgate.fit("traces.csv", "gold.csv").policy
            >>> folder = policy.save("frozen")
            >>> tactgate.Policy.load(folder).sha256 == policy.sha256
            True
        """
        from tactgate.library.table_io import save_frozen

        return save_frozen(self._content, self._parts, self._dev_items, Path(folder).expanduser())

    @property
    def content(self) -> bytes:
        """These are the exact bytes of `policy.json`."""
        return self._content

    @property
    def sha256(self) -> str:
        """This hash of `content`, in hexadecimal, names the policy."""
        return hashlib.sha256(self._content).hexdigest()

    @property
    def parts(self) -> PolicyDocument:
        """These are the policy's typed parts, upgraded to the current format."""
        return self._parts

    @property
    def document(self) -> dict[str, Any]:
        """This is a copy of the policy's JSON, in the format that it was written in."""
        return json.loads(self._content)

    @property
    def channels(self) -> list[str]:
        """These confidence channels can change a decision."""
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
        primary: Any = _NOT_GIVEN,
        group: Any = None,
        models: Sequence[Any] | None = None,
    ) -> Decision:
        """Decide one item from its samples' answers.

        Args:
            answers: Each sample's answer in the order drawn, or None for a sample that gave none.
                Unless the policy stops early, samples short of dev's number count as failed.
            confidences: A value for each sample, or `{channel: values}` for several channels. One
                of `channels` that is left out counts as missing, with a warning.
            primary: The answer that your system already ships, to be judged in place of the vote's.
            group: The item's group, for a per-group vote.
            models: Each sample's model or prompt, which a policy that was fitted on a pool needs.

        Returns:
            The decision. A policy that stops early may ask for more samples in `needs_samples`.

        Raises:
            InputError: The lists differ in length, or a value or a channel's name is unusable.

        Example:
            >>> from tactgate import Policy
            >>> policy = Policy.load("results/frozen")
            >>> decision = policy.decide(["18"] * 6 + ["$18.00", "20"], [0.9] * 7 + [0.4])
            >>> decision.answer, decision.decision, decision.signals["agreement"]
            ('18', 'ACCEPT', 0.875)
        """
        parts, spellings = self._parts, values.answer_texts(answers)
        channels = _channels(confidences, len(spellings))
        if spellings and (missing := [name for name in self._channels if name not in channels]):
            message = f"this policy uses {few(missing)}, not given here, so counted as missing"
            warnings.warn(message, stacklevel=2)
        readings = parts.answers.read_item(spellings)
        if primary is not _NOT_GIVEN:
            readings += parts.answers.read_item(values.answer_texts([primary]))
        vocabulary = sorted(filter(None, set(readings)))
        number = {None: NO_ANSWER} | {reading: at for at, reading in enumerate(vocabulary)}
        numbered = [number[reading] for reading in readings]
        spelling = np.array(numbered + [NO_PRIMARY] * (primary is _NOT_GIVEN))
        keys = [reading.key for reading in vocabulary]
        key_of = np.array([bisect_left(keys, key) for key in keys], dtype=int)
        sizes = np.array([len(spellings)])
        named = _models(models, len(spellings))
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
        """Decide one item from whole completions, extracting answers by the frozen settings.

        Args:
            texts: Each sample's completion in the order drawn, or None for one that failed.
            confidences: The samples' confidences, as for `decide`. A policy that was fitted on
                stated confidences also reads those from the texts.
            **item: `primary`, `group` and `models`, as for `decide`. `primary` may be a whole
                completion or a bare answer.

        Returns:
            The decision that `decide` gives for the extracted answers.

        Example:
            >>> from tactgate import Policy
            >>> policy = Policy.load("results/frozen")
            >>> policy.decide_texts(["9 + 9 = 18, so the answer is 18."] * 8, [0.9] * 8).answer
            '18'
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
        """Decide every item in a table of samples.

        Args:
            table: The trajectories, as a DataFrame, an Arrow table, a path or a list of them.
            columns: Your names for the columns, as in config.yaml: `{"item_id": "question"}`.

        Returns:
            A DataFrame with a row for each item, and the columns of `decisions.parquet`.

        Raises:
            InputError: The table cannot be read, or lacks a column that is needed.

        Example:
            >>> from tactgate import Policy
            >>> decisions = Policy.load("results/frozen").decide_table("traces.csv")
            >>> len(decisions), sorted(set(decisions["decision"]))
            (600, ['ACCEPT', 'REVIEW'])
        """
        from tactgate.library.table_io import decide_table

        return decide_table(self._parts, table, columns or {}).to_pandas()


def _models(models: Sequence[Any] | None, size: int) -> tuple[Any, tuple[str, ...]]:
    """Return each sample's model number and the sorted names, as `Samples` holds them."""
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
