"""List the accuracies that the TACT paper reports, each from one seed.

Wei-Chen Ko, "TACT: Trust-Anchored Confidence Tempering for Self-Consistency Voting in Large
Language Models", github.com/vito1317/adaptive-reasoning-consensus.
"""

# fmt: off
_TABLES: dict[tuple[str, ...], dict[str, tuple[float, ...]]] = {
    ("majority", "ece_gate", "cisc_tuned", "signed_grid", "tact", "label_free", "oracle"): {
        "kappa=-0.6": (0.762, 0.762, 0.762, 1.000, 1.000, 1.000, 1.000),
        "kappa=-0.4": (0.805, 0.805, 0.805, 1.000, 1.000, 1.000, 1.000),
        "kappa=-0.2": (0.750, 0.750, 0.750, 0.985, 0.975, 0.975, 0.985),
        "kappa=-0.1": (0.750, 0.750, 0.750, 0.915, 0.900, 0.890, 0.915),
        "kappa=0":    (0.745, 0.745, 0.760, 0.760, 0.745, 0.745, 0.772),
        "kappa=0.1":  (0.777, 0.777, 0.932, 0.932, 0.907, 0.907, 0.932),
        "kappa=0.2":  (0.760, 0.760, 0.985, 0.985, 0.978, 0.978, 0.985),
        "kappa=0.4":  (0.785, 0.785, 1.000, 1.000, 1.000, 1.000, 1.000),
        "kappa=0.6":  (0.780, 0.780, 1.000, 1.000, 1.000, 1.000, 1.000),
    },
    ("majority", "cisc_tuned", "signed_grid", "tact", "label_free"): {
        "compress":       (0.775, 0.963, 0.963, 1.000, 1.000),
        "overconfident":  (0.775, 1.000, 1.000, 1.000, 1.000),
        "power":          (0.775, 1.000, 1.000, 1.000, 1.000),
        "heterogeneous":  (0.765, 0.765, 0.765, 0.765, 0.765),
        "confident_echo": (0.190, 0.190, 0.568, 0.615, 0.190),
    },
    ("majority", "label_free"): {
        "paraphrased": (0.340, 0.000),
    },
    ("majority", "tact", "tact_group", "label_free_group", "per_item_naive", "per_item_oracle"): {
        "grouped": (0.785, 0.785, 0.927, 0.923, 0.787, 0.947),
        "iid":     (0.752, 0.752, 0.752, 0.752, 0.752, 0.973),
    },
}
# fmt: on
KAPPA_METHODS, DISTORTION_METHODS, _, GROUP_METHODS = _TABLES

PUBLISHED = {
    (cell, method): value
    for methods, table in _TABLES.items()
    for cell, values in table.items()
    for method, value in zip(methods, values, strict=True)
}
