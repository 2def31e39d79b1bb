"""Sample for a frozen policy as its dev was sampled, and only until an item is settled."""

from collections import Counter
from dataclasses import replace

from tactgate.base.errors import InputError, few
from tactgate.importers.log_entry import Sample
from tactgate.library.serving import Policy
from tactgate.library.settling import settle_async
from tactgate.policy.stages import models_to_draw
from tactgate.sampling.questions import Question
from tactgate.sampling.recipe import REPORTED_MODEL, differences
from tactgate.sampling.run_config import Draw, ModelSource, RunConfig
from tactgate.sampling.store import FAILED


def for_policy(config: RunConfig, policy: Policy) -> RunConfig:
    """Check a run against the policy, and let the policy set any `samples` that is 0."""
    parts, names = policy.parts, [source.name for source in config.sources]
    if config.answers:
        raise InputError(
            "with --policy, answers are read as it says; leave out --kind and --pattern"
        )
    if parts.gate.subject == "primary":
        raise InputError("this policy judges your system's own answer, so use `tactgate apply`")
    if lacking := set(policy.channels) - {*_for_deciding(FAILED)[1], parts.answers.stated_channel}:
        raise InputError(f"this policy uses {few(sorted(lacking))}, which sampling cannot give")
    usual, most = parts.on_all_samples.sample_counts()[1], parts.sample_counts()[1]
    shares = Counter(models_to_draw(parts.features, 0, most))
    ensemble = parts.features.models
    routed = ensemble.names if ensemble and ensemble.routed else []
    expected = set(shares or routed or parts.dev.sampling)
    if routed and (len(names) != 1 or names[0] not in routed):
        raise InputError(
            f"dev's items came each from one of {few(routed)}. Give one of them as --model, or as "
            "--name where the server calls it something else."
        )
    if len(names) != max(len(shares), 1) or (expected and not expected >= set(names)):
        raise InputError(
            f"the policy draws from {few(sorted(expected)) or 'one model'}, not {few(names)}. "
            "Give a --model for each, and a --name where the server calls it something else."
        )
    sources = [_matched_to_dev(s, policy, shares.get(s.name, most)) for s in config.sources]

    async def early(question: Question, draw: Draw) -> None:
        async def draw_for_policy(count: int, name: str = names[0]) -> list[object]:
            samples = await draw(count, name)
            return [*map(_for_deciding, samples + [FAILED] * (count - len(samples)))]

        model = names[0] if routed else None
        await settle_async(policy, draw_for_policy, texts=True, model=model, group=question.group)

    pattern = {"pattern": parts.answers.pattern} if parts.answers.pattern else {}
    return replace(
        config,
        sources=sources,
        answers=pattern,
        early=early if parts.stopping else None,
        usual=usual,
    )


def _matched_to_dev(source: ModelSource, policy: Policy, usual: int) -> ModelSource:
    known = policy.parts.dev.sampling.get(source.name)
    if known and (changes := differences(known, source.recipe.settings())):
        raise InputError(
            f"the policy was fitted on other samples of {source.name!r}, and its figures would "
            f"not hold: {changes}."
        )
    reported = known.get(REPORTED_MODEL) if known else None
    return replace(source, samples=source.samples or usual, reported_model=reported)


def _for_deciding(sample: Sample) -> tuple[str | None, dict[str, float | None]]:
    scores = {"confidence": sample.confidence.value, "confidence_min": sample.confidence.lowest}
    return sample.text if sample.status == "ok" else None, scores
