"""The vote and then the gate, for studies that repeat the fit on arrays: the sweep, benchmarks."""

from collections.abc import Sequence

from tactgate.fitting.gates.cross_fitting import measure_dev
from tactgate.fitting.gates.gate_selection import ChosenGate, GateConfig, select_gate
from tactgate.fitting.votes.model_selection import choose_vote
from tactgate.fitting.votes.vote_selection import FittedVote
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import FeatureSpec
from tactgate.policy.votes import AnyVote, Learned, Overlap
from tactgate.stats.labelled import LabelledItems


def decider_of(fitted: FittedVote, chosen: ChosenGate) -> StagedPolicy:
    learns = isinstance(fitted.vote, Learned | Overlap) or chosen.gate.score
    known = fitted.features
    spec = (
        known
        if learns
        else FeatureSpec(models=known.models, records=known.records, form=known.form)
    )
    return StagedPolicy(spec, fitted.vote, chosen.gate, chosen.guards)


def fit_decider(
    dev: LabelledItems,
    method: str,
    request: GateConfig,
    given: Sequence[AnyVote] = (),
    sentences: bool = False,
) -> tuple[StagedPolicy, FittedVote, ChosenGate]:
    certify = request.objective.certifies
    fitted = choose_vote(
        dev.fitting_part(certify), method, request.subject, sentences, given, ("majority",)
    )
    chosen = select_gate(measure_dev(dev, fitted, request.subject, certify), request, dev.has_gold)
    return decider_of(fitted, chosen), fitted, chosen
