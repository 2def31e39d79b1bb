"""Format figures as text."""

from collections.abc import Sequence


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def span(bounds: Sequence[float] | None) -> str:
    return "n/a" if bounds is None else f"{100 * bounds[0]:.1f}–{bounds[1]:.1%}"


def measured(value: float | None, bounds: Sequence[float] | None) -> str:
    return percent(value) + ("" if bounds is None else f" ({span(bounds)})")


def per_thousand(share: float) -> str:
    """Format a share as a count in 1,000, with decimals where it would round to none or all."""
    count = 1000 * share
    if 0 < count < 0.5 or 999.5 <= count < 1000:
        return f"{min(max(count, 0.01), 999.99):.2f}"
    return f"{round(count):,}"
