"""Fit the pool and each of its models alone, to be frozen beside the policy that ships."""

from collections.abc import Sequence

from tactgate.base.structs import Struct
from tactgate.fitting.features.spec import fit_feature_spec
from tactgate.fitting.gates.cross_fitting import measure_dev
from tactgate.fitting.gates.gate_selection import GateConfig, Row, select_gate, staged_policy
from tactgate.fitting.votes.model_selection import fit_alone
from tactgate.fitting.votes.vote_selection import FittedVote, fit_vote
from tactgate.policy.baselines import POOL, Baselines, model_label
from tactgate.policy.votes import AnyVote
from tactgate.stats.labelled import LabelledItems


class FittedBaselines(Struct, frozen=True):
    """This is the content of `models.json`."""

    rivals: Baselines | None = None  # None unless dev is a pool
    expected: dict[str, Row] = {}  # by label
    figures: str = "development"


def fit_baselines(
    dev: LabelledItems,
    shipped: FittedVote,
    method: str,
    config: GateConfig,
    given: Sequence[AnyVote] = (),
) -> FittedBaselines:
    """Fit a vote and a gate for the pool and for each model, under the same settings."""
    spec, pool, certify = shipped.features, shipped, config.objective.certifies
    fitting = dev.fitting_part(certify)
    if spec.models and spec.models.ignored:
        spec = fit_feature_spec(fitting, bool(spec.words), spec.form)
        pool = fit_vote(fitting, method, given, ("majority",), spec)
    if not (alone := fit_alone(fitting, spec, method, given)):
        return FittedBaselines()
    policies, expected = {}, {}
    for label, fitted in ({POOL: pool} | {model_label(n): v for n, v in alone.items()}).items():
        cross_fitted = measure_dev(dev, fitted, config.subject, certify)
        chosen = select_gate(cross_fitted, config, dev.has_gold)
        policies[label], expected[label] = staged_policy(fitted, chosen), chosen.expected
    by_model = {name: policies[model_label(name)] for name in alone}
    return FittedBaselines(Baselines(policies[POOL], by_model), expected)
