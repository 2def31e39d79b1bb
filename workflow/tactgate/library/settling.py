"""Draw an item's samples from the user's own function, until the policy has settled it."""

from collections import Counter
from collections.abc import Awaitable, Callable, Generator, Iterable, Mapping
from typing import Any

from tactgate.base import values
from tactgate.base.errors import InputError, few
from tactgate.library.serving import Decision, Policy
from tactgate.policy.features import FeatureSpec
from tactgate.policy.stages import models_to_draw
from tactgate.stats.candidates import MAIN_CHANNEL

# It yields the arguments of each `draw` call in a round, and is sent what those calls returned.
Rounds = Generator[list[tuple[Any, ...]], Iterable[Any], Decision]


def _split_sample(sample: Any) -> tuple[Any, Mapping[str, Any]]:
    if not isinstance(sample, tuple):
        return sample, {}
    if len(sample) != 2:
        raise InputError("a sample that `draw` returns is an answer, or (answer, confidence)")
    answer, given = sample
    return answer, given if isinstance(given, Mapping) else {MAIN_CHANNEL: given}


def _check_model(spec: FeatureSpec, model: str | None) -> None:
    """Require `model` where the caller picks the model, and refuse it where the policy does."""
    if not (ensemble := spec.models):
        return
    if model is None and ensemble.routed:
        raise InputError(
            f"dev's items came each from one of {few(ensemble.names)}, so say which of them `draw` "
            "asks, with model=NAME"
        )
    if model is not None and spec.of_several_models:
        raise InputError(
            f"this policy pools {few(ensemble.usual)} and calls `draw(n, model)`, so leave out "
            "`model`"
        )
    if model in ensemble.ignored:
        raise InputError(f"this policy ignores {model!r}; draw from {few(ensemble.names)}")


def _rounds(policy: Policy, texts: bool, named: str | None, item: Mapping[str, Any]) -> Rounds:
    decide, parts = policy.decide_texts if texts else policy.decide, policy.parts
    spec = parts.features
    _check_model(spec, named := values.label(named, "model"))
    answers: list[Any] = []
    models: list[str | None] = []
    channels: dict[str, list[Any]] = {}
    needed = parts.sample_counts()[0]
    while True:
        turns = () if named else models_to_draw(spec, len(answers), needed)
        wanted: Counter[str | None] = Counter(turns or [named] * needed)
        replies = yield [(n, m) if spec.of_several_models else (n,) for m, n in wanted.items()]
        for (model, count), reply in zip(wanted.items(), replies, strict=True):
            drawn = values.listed("what `draw` returns", reply)
            if len(drawn) > count:
                raise InputError(f"`draw` was asked for {count} sample(s), and gave {len(drawn)}")
            for sample in [*drawn, *[None] * (count - len(drawn))]:
                answer, given = _split_sample(sample)
                for name in {*channels, *given}:
                    channels.setdefault(name, [None] * len(answers)).append(given.get(name))
                answers.append(answer)
                models.append(model)
        decision = decide(answers, channels, models=models, **item)
        if not (needed := decision.needs_samples):
            return decision


def settle(
    policy: Policy,
    draw: Callable[..., Iterable[Any]],
    *,
    texts: bool = False,
    model: str | None = None,
    **item: Any,
) -> Decision:
    """Decide one item, drawing only the samples that the policy needs.

    A policy that does not stop early draws as many samples as dev had.

    Args:
        policy: The policy to decide with.
        draw: Your function `draw(n)`, or `draw(n, model)` for a pool, which returns n new samples.
            Each is an answer or a tuple `(answer, confidence)`, where the confidence may be
            `{channel: value}`. None is a failed sample, as is any that is lacking.
        texts: Whether the samples are whole completions, from which answers are extracted.
        model: The model that `draw` asks. It is required if each of dev's items came from one of
            several models, since the policy then weighs each model's samples differently.
        **item: `primary` and `group`, as for `Policy.decide`.

    Returns:
        A settled decision, whose `needs_samples` is 0.

    Raises:
        InputError: `draw` returned too many samples or unusable ones, or `model` does not suit the
            policy. An error that `draw` raises is passed on.

    Example:
        >>> import tactgate
        >>> policy = tactgate.fit("traces.csv", "gold.csv", stopping={"keep": 0.95}).policy
        >>> def draw(n):
        ...     return [("18", 0.9) for _ in range(n)]  # Ask your model here.
        >>> decision = tactgate.settle(policy, draw)
        >>> decision.answer, decision.decision, decision.samples_used < 8
        ('18', 'ACCEPT', True)
    """
    rounds = _rounds(policy, texts, model, item)
    calls = next(rounds)
    while True:
        replies = [draw(*arguments) for arguments in calls]
        try:
            calls = rounds.send(replies)
        except StopIteration as end:
            return end.value


async def settle_async(
    policy: Policy,
    draw: Callable[..., Awaitable[Iterable[Any]]],
    *,
    texts: bool = False,
    model: str | None = None,
    **item: Any,
) -> Decision:
    """Decide one item as `settle` does, but with an async `draw`.

    Args:
        policy: The policy to decide with.
        draw: An async function that returns samples as for `settle`. In each round, a pool's
            models are asked at the same time.
        texts: Whether the samples are whole completions, from which answers are extracted.
        model: The model that `draw` asks, if each of dev's items came from one of several.
        **item: `primary` and `group`, as for `Policy.decide`.

    Returns:
        A settled decision, whose `needs_samples` is 0.

    Raises:
        InputError: `draw` or `model` is unusable, as for `settle`.

    Example:
        >>> import asyncio
        >>> import tactgate
        >>> policy = tactgate.Policy.load("results/frozen")
        >>> async def draw(n):
        ...     return [("18", 0.9) for _ in range(n)]  # Await your model here.
        >>> asyncio.run(tactgate.settle_async(policy, draw)).answer
        '18'
    """
    import asyncio

    rounds = _rounds(policy, texts, model, item)
    calls = next(rounds)
    while True:
        replies = await asyncio.gather(*(draw(*arguments) for arguments in calls))
        try:
            calls = rounds.send(replies)
        except StopIteration as end:
            return end.value
