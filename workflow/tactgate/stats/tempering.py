"""Derive the TACT vote exponent γ from dev's D (Ko, "Trust-Anchored Confidence Tempering")."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

NU = 1.2816
GAMMA_CAP = 4.0
MIN_INFORMATIVE_ITEMS = 10


def temper(
    d: float, se: float, p_bar: float, nu: float = NU, cap: float = GAMMA_CAP
) -> tuple[float, float]:
    """Return the shrunk D and γ; both are 0 inside the dead zone |D/SE| ≤ ν."""
    z = d / se
    if abs(z) <= nu:
        return 0.0, 0.0
    shrunk = max(-1 + 1e-9, min(1 - 1e-9, d * (1 - (nu / z) ** 2)))
    zeta = NormalDist().inv_cdf((1 + shrunk) / 2)
    gamma = zeta * math.sqrt(2 + 4 * p_bar * (1 - p_bar) * zeta**2)
    return shrunk, max(-cap, min(cap, gamma))


def derive_gamma(pooled: Mapping[str, Any], right: int, answered: int) -> dict[str, Any]:
    """Return γ and its reason, from overall D and the counts of right and answered samples."""
    p_bar = min(0.95, max(0.05, right / answered)) if answered else None
    shrunk = gamma = 0.0
    informative = pooled["informative_items"]
    if p_bar is None:
        reason = "no dev sample has both an answer and gold"
    elif not informative:
        reason = "no dev item has a right and a wrong sample that both carry a confidence"
    elif pooled["se_null"] == 0:
        reason = "confidence is tied within every item, so it ranks nothing"
    elif informative < MIN_INFORMATIVE_ITEMS:
        reason = (
            f"only {informative} dev item(s) have both right and wrong samples; "
            f"at least {MIN_INFORMATIVE_ITEMS} are needed"
        )
    else:
        shrunk, gamma = temper(pooled["d"], pooled["se"], p_bar)
        side = "outside" if gamma else "inside"
        reason = f"z = {pooled['z']:.2f} is {side} the dead zone of ±{NU:.2f}"
    return {"p_bar": p_bar, "d_shrunk": shrunk, "gamma": gamma, "reason": reason}
