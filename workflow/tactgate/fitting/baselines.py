"""Fit the pool and each of its models alone, to be frozen beside the policy that ships."""

from collections.abc import Sequence

from tactgate.base.structs import Struct
from tactgate.fitting.features.spec import fit_feature_spec
from tactgate.fitting.fit import decider_of
from tactgate.fitting.gates.cross_fitting import measure_dev
from tactgate.fitting.gates.gate_selection import GateConfig, Row, select_gate
from tactgate.fitting.votes.model_selection import fit_alone
from tactgate.fitting.votes.vote_selection import FittedVote, fit_vote
from tactgate.policy.baselines import POOL, Baselines, label_of
from tactgate.policy.votes import AnyVote
from tactgate.stats.labelled import LabelledItems


class FittedBaselines(Struct, frozen=True):
    """The content of `models.json`."""

    rivals: Baselines | None = None  # None unless dev is a pool
    expected: dict[str, Row] = {}  # by label
    figures: str = "development"


def fit_baselines(
    dev: LabelledItems,
    shipped: FittedVote,
    method: str,
    request: GateConfig,
    given: Sequence[AnyVote] = (),
) -> FittedBaselines:
    """Each gets its own vote and gate, under the same settings."""
    spec, pool, certify = shipped.features, shipped, request.objective.certifies
    fitting = dev.fitting_part(certify)
    if spec.models and spec.models.ignored:
        spec = fit_feature_spec(fitting, bool(spec.words), spec.form)
        pool = fit_vote(fitting, method, given, ("majority",), spec)
    if not (alone := fit_alone(fitting, spec, method, given)):
        return FittedBaselines()
    deciders, expected = {}, {}
    for label, fitted in ({POOL: pool} | {label_of(n): v for n, v in alone.items()}).items():
        measured = measure_dev(dev, fitted, request.subject, certify)
        chosen = select_gate(measured, request, dev.has_gold)
        deciders[label], expected[label] = decider_of(fitted, chosen), chosen.expected
    rivals = Baselines(deciders[POOL], {name: deciders[label_of(name)] for name in alone})
    return FittedBaselines(rivals, expected)
