"""A cell of the sweep is a population of items. Its design says how many fit and test a vote."""

from dataclasses import dataclass, replace

from tactgate.sweep.simulator import (
    CONFIDENT_ECHO,
    GROUPED,
    HETEROGENEOUS,
    MIXED,
    PARAPHRASED,
    Cell,
    plain,
)

SEEDS = 10
SEMI_ITEMS = 50


@dataclass(frozen=True)
class Design:
    cell: Cell
    dev: int = 200
    test: int = 400
    unlabelled: int | None = 200  # None to take label-free estimates from the test items


KAPPAS = {f"kappa={k:g}": k for k in (-0.6, -0.4, -0.2, -0.1, 0.0, 0.1, 0.2, 0.4, 0.6)}
DESIGNS = {
    **{name: Design(plain(kappa)) for name, kappa in KAPPAS.items()},
    **{name: Design(plain(0.6, name)) for name in ("compress", "overconfident", "power")},
    "heterogeneous": Design(HETEROGENEOUS),
    "confident_echo": Design(CONFIDENT_ECHO),
    "paraphrased": Design(PARAPHRASED, unlabelled=None),
    "mixed": Design(MIXED),
    "grouped": Design(GROUPED, 600, 600, None),
    # This is the control for `grouped`: its three groups say nothing about κ.
    "iid": Design(replace(HETEROGENEOUS, kinds=HETEROGENEOUS.kinds * 3), 600, 600, None),
}
