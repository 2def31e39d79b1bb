"""A pool and each of its models alone, decided beside the policy so that one reveal scores all."""

from tactgate.base.structs import Struct
from tactgate.policy.ensemble import MODEL
from tactgate.policy.evaluator import StagedPolicy
from tactgate.policy.features import Columns
from tactgate.policy.field_votes import assembled_as
from tactgate.stats.candidates import Candidates
from tactgate.stats.ragged import Array

POOL = "pool"
_DECIDED = ("answer", "accept", "trust", "samples")


def label_of(model: str) -> str:
    return MODEL + model


class Baselines(Struct, frozen=True):
    """None of them stops early."""

    pool: StagedPolicy
    models: dict[str, StagedPolicy]

    @property
    def by_label(self) -> dict[str, StagedPolicy]:
        return {POOL: self.pool} | {
            label_of(name): self.models[name] for name in sorted(self.models)
        }

    @property
    def columns(self) -> list[str]:
        return [f"{name}:{label}" for label in self.by_label for name in _DECIDED]

    def decide(self, pool: Candidates, group: Array | None = None) -> Columns:
        """What each one decides, in `columns` such as `answer:pool`."""
        decided, assembled = [], Columns()
        for label, decider in self.by_label.items():
            seen = decider.decide(pool, group)
            seen["accept"] = seen["reason"] == 0
            seen["trust"] = decider.gate.trust(seen, seen["accept"])
            decided += [seen[name] for name in _DECIDED]
            assembled |= assembled_as(seen, "answer", f"answer:{label}")
        return dict(zip(self.columns, decided, strict=True)) | assembled
