"""Simulate the monitor's errors and the labels that it needs. Exit 1 past its false-alarm rate.

uv run python benchmarks/monitoring.py [--years 1000]
"""

import argparse
import sys
from collections.abc import Iterator

import numpy as np

from tactgate.evaluation.promise import BROKEN, HELD
from tactgate.monitoring.verdict import (
    FALSE_ALARMS,
    Counts,
    Limits,
    assess,
    rows_reached,
)
from tactgate.stats.ragged import Array

WEEKS, COVERAGE, QUEUE_RISK = 52, 0.7, 0.5
# Each case has limits, a true risk that is exactly at the promise, and how reviewers behave.
AT_THE_LIMIT = {
    "max_risk 10%": (Limits(0.1), 0.1, "prompt"),
    "max_risk 10%, labels late and skipped": (Limits(0.1), 0.1, "careless"),
    "risk 5% and the capture that it gives": (Limits(0.05, 0.15 / (0.15 + 0.035)), 0.05, "prompt"),
    "risk 5% and max_review 30%": (Limits(0.05, max_review=0.3), 0.05, "prompt"),
}


def weekly_counts(
    rng: np.random.Generator, risks: Array, checks: int, reviewers: str = "prompt"
) -> Iterator[Counts]:
    """Yield the counts after each week. Traffic varies tenfold, and the sampling rate with it.

    Careless reviewers get through some of a week's checks on time and the rest a month late, and
    skip one right answer in fifty for good.
    """
    rows, late = np.zeros((len(Counts._fields), len(risks)), dtype=int), []
    for week, risk in enumerate(risks):
        items = int(2_000 * 10 ** rng.random())
        accepted = rng.binomial(items, COVERAGE)
        wrong, queued = rng.random(min(checks, accepted)) < risk, items - accepted
        queue = (queued, queued, rng.binomial(queued, QUEUE_RISK))
        in_the_end, now = np.ones((2, len(wrong)), dtype=bool)
        if reviewers == "careless":
            in_the_end = wrong | (rng.random(len(wrong)) > 0.02)
            now = in_the_end & (np.arange(len(wrong)) < rng.integers(len(wrong) + 1))
        counts = []
        for answered in (now, in_the_end):
            found, reached = wrong & answered, rows_reached(answered)
            spot = (len(wrong), answered.sum(), found.sum(), reached, found[:reached].sum())
            counts.append((accepted, *spot, *queue))
        rows[:, week] = counts[0]
        late.append(counts[1])
        if week >= 4:
            rows[:, week - 4] = late[week - 4]
        yield Counts(*rows[:, : week + 1])


def wrong_verdicts(limits: Limits, risk: float, reviewers: str, years: int) -> dict[str, float]:
    """Return the share of years in which each verdict is given in any week."""
    rng, checks = np.random.default_rng(0), limits.enough_checks()
    seen = [
        {assess(t, limits)[0] for t in weekly_counts(rng, np.full(WEEKS, risk), checks, reviewers)}
        for _ in range(years)
    ]
    return {verdict: sum(verdict in year for year in seen) / years for verdict in (BROKEN, HELD)}


def labels_needed(
    limit: float, good_weeks: int, risk: float, checks: int, runs: int, verdict: str = BROKEN
) -> Array:
    """Count the spot checks until `verdict` at `risk`, after good weeks at half the limit."""
    rng, risks = np.random.default_rng(1), np.repeat([limit / 2, risk], [good_weeks, 200])
    needed = []
    for _ in range(runs):
        weeks = (t for t in weekly_counts(rng, risks, checks) if len(t.checks) > good_weeks)
        ends = (t for t in weeks if assess(t, Limits(limit))[0] == verdict)
        needed.append(next((t.checks[good_weeks:].sum() for t in ends), np.inf))
    return np.array(needed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=1000)
    years, passed = parser.parse_args().years, True
    print(
        f"Of {years:,} years of weekly looks, with the truth at the limit: ever broken, ever held"
    )
    for name, setting in AT_THE_LIMIT.items():
        shares = wrong_verdicts(*setting, years)
        passed &= max(shares.values()) <= FALSE_ALARMS
        print(f"  {name:42}{shares[BROKEN]:7.1%}{shares[HELD]:7.1%}", flush=True)
    print("Labels needed, at a fifth of the default checks a week: median (four runs in five)")
    print("  limit  default  found in one batch  doubled at once  after 26 weeks  held at half")
    for limit in (0.02, 0.05, 0.1, 0.2):
        checks, runs = Limits(limit).enough_checks(), years // 5
        at_once = (labels_needed(limit, 0, 2 * limit, checks, runs) <= checks).mean()
        cases = ((0, 2 * limit, BROKEN), (26, 2 * limit, BROKEN), (0, limit / 2, HELD))
        cells = (labels_needed(limit, w, r, checks // 5, runs, v) for w, r, v in cases)
        shown = ("{:.0f} ({:.0f})".format(*np.quantile(c, [0.5, 0.8])).rjust(16) for c in cells)
        print(f"  {limit:5.0%}{checks:9}{at_once:20.0%}", *shown, flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
