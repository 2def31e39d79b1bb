"""The vote and then the gate, for studies that repeat the fit on arrays: the sweep, benchmarks."""

from collections.abc import Sequence

from tactgate.fitting.gate_model import measure_dev
from tactgate.fitting.models import choose_vote
from tactgate.fitting.selection import ChosenGate, Request, select_gate
from tactgate.fitting.vote import FittedVote
from tactgate.policy.deciding import Decider
from tactgate.policy.features import Basis
from tactgate.policy.votes import AnyVote, Learned, Overlap
from tactgate.stats.labelled import Labelled


def decider_of(fitted: FittedVote, chosen: ChosenGate) -> Decider:
    learns = isinstance(fitted.vote, Learned | Overlap) or chosen.gate.score
    known = fitted.features
    basis = known if learns else Basis(models=known.models, records=known.records, form=known.form)
    return Decider(basis, fitted.vote, chosen.gate, chosen.guards)


def fit_decider(
    dev: Labelled,
    method: str,
    request: Request,
    given: Sequence[AnyVote] = (),
    sentences: bool = False,
) -> tuple[Decider, FittedVote, ChosenGate]:
    certify = request.objective.certifies
    fitted = choose_vote(
        dev.fitting_part(certify), method, request.subject, sentences, given, ("majority",)
    )
    chosen = select_gate(measure_dev(dev, fitted, request.subject, certify), request, dev.has_gold)
    return decider_of(fitted, chosen), fitted, chosen
