"""Decide with a pool and each of its models beside the policy, so one reveal scores them all."""

from tactgate.base.structs import Struct
from tactgate.policy.ensemble import MODEL
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import Columns
from tactgate.stats.candidates import Candidates
from tactgate.stats.ragged import Array

POOL = "pool"
_DECIDED = ("answer", "accept", "trust", "samples")


def model_label(model: str) -> str:
    return MODEL + model


class Baselines(Struct, frozen=True):
    """The baselines are the pool's policy and each single model's. None of them stops early."""

    pool: StagedPolicy
    models: dict[str, StagedPolicy]

    @property
    def by_label(self) -> dict[str, StagedPolicy]:
        singles = {model_label(name): self.models[name] for name in sorted(self.models)}
        return {POOL: self.pool} | singles

    def decide(self, candidates: Candidates, group: Array | None = None) -> Columns:
        """Return what each baseline decides, in columns such as `answer:pool`."""
        columns = Columns()
        for label, policy in self.by_label.items():
            seen = decide_for_comparison(policy, candidates, group)
            columns |= {f"{name}:{label}": seen[name] for name in _DECIDED}
        return columns


def decide_for_comparison(
    policy: StagedPolicy, candidates: Candidates, group: Array | None
) -> Columns:
    """Return a policy's decisions, with the `accept` and `trust` by which they are scored."""
    seen = policy.decide(candidates, group)
    return seen | {"accept": seen["reason"] == 0, "trust": policy.trust(seen)}
