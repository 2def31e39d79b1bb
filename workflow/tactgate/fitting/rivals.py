"""Fit the pool and each of its models alone, to be frozen beside the policy that ships."""

from collections.abc import Sequence

from tactgate.base.parts import Part
from tactgate.fitting.basis import fit_basis
from tactgate.fitting.fit import decider_of
from tactgate.fitting.gate_model import measure_dev
from tactgate.fitting.models import fit_alone
from tactgate.fitting.selection import Request, Row, select_gate
from tactgate.fitting.vote import FittedVote, fit_vote
from tactgate.policy.rivals import POOL, Rivals, label_of
from tactgate.policy.votes import AnyVote
from tactgate.stats.labelled import Labelled


class FittedRivals(Part, frozen=True):
    """The content of `models.json`."""

    rivals: Rivals | None = None  # None unless dev is a pool
    expected: dict[str, Row] = {}  # by label
    figures: str = "development"


def fit_rivals(
    dev: Labelled, shipped: FittedVote, method: str, request: Request, given: Sequence[AnyVote] = ()
) -> FittedRivals:
    """Each gets its own vote and gate, under the same settings."""
    basis, pool, certify = shipped.features, shipped, request.objective.certifies
    fitting = dev.fitting_part(certify)
    if basis.models and basis.models.ignored:
        basis = fit_basis(fitting, bool(basis.words), basis.form)
        pool = fit_vote(fitting, method, given, ("majority",), basis)
    if not (alone := fit_alone(fitting, basis, method, given)):
        return FittedRivals()
    deciders, expected = {}, {}
    for label, fitted in ({POOL: pool} | {label_of(n): v for n, v in alone.items()}).items():
        measured = measure_dev(dev, fitted, request.subject, certify)
        chosen = select_gate(measured, request, dev.has_gold)
        deciders[label], expected[label] = decider_of(fitted, chosen), chosen.expected
    rivals = Rivals(deciders[POOL], {name: deciders[label_of(name)] for name in alone})
    return FittedRivals(rivals, expected)
