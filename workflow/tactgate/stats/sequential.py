"""Bound and watch a rate that is sampled batch by batch, validly however often one looks.

Both rest on Ville's inequality: a product of likelihood ratios whose mean is at most 1 passes
1/α, ever, with a chance of at most α.
"""

import math

import numpy as np

from tactgate.stats.ragged import Array

# The alarm bets these stakes on the odds of an error being these multiples of the limit's odds.
ODDS = np.array([1.02, 1.1, 1.3, 1.6, 2.2, 4.0, 10.0])[:, None]
STAKES = np.array([0.05, 0.05, 0.1, 0.2, 0.35, 0.15, 0.1])[:, None]
FIRST_STAKE = 0.2  # the stake on a break that is there from the first batch
HALF_LIFE = 20  # half of the rest is on a break that starts within this many batches

# The bound tries tilts a factor of two apart, and spends most of α on those near a quarter.
_STEPS = np.arange(-8, 22)[:, None]
_TILTS = 0.25 / 2.0**_STEPS
_SHARES = (1.0 + abs(_STEPS)) ** -2 / ((1.0 + abs(_STEPS)) ** -2).sum()


def lowest_rate(sizes: Array, trials: Array, hits: Array, alpha: float) -> Array:
    """Return a lower confidence sequence for the share of hits among all the batches' items.

    Batch b has `sizes[b]` items, of which `trials[b]` were drawn at random and `hits[..., b]` hit.
    Both the sampling rate and the true rate may differ between batches: the bound is the lowest
    mean of any true rates that would leave the hits unsurprising. It comes from the dual of that
    problem, so a search that stops short only loosens it.
    """
    weight = sizes / trials
    tilt = _TILTS * weight / weight[0]
    gain = np.expm1(tilt.clip(max=500))
    usable = tilt.max(axis=1, keepdims=True) < 500
    needed = (tilt * hits[..., None, :]).sum(axis=-1, keepdims=True) + np.log(alpha * _SHARES)
    log_price = np.zeros_like(needed)
    for step in 8 / 2.0 ** np.arange(20):
        price = np.exp(log_price)
        rates = (1 / (price * tilt) - 1 / gain).clip(0, 1)
        short = needed - (np.log1p(rates * gain) @ trials)[..., None]
        log_price -= step * np.sign(short)
    bounds = (short / price + ((tilt * rates) @ trials)[..., None]) / (tilt @ trials)[:, None]
    return (bounds * usable).max(axis=(-2, -1)).clip(0, 1)


def find_break(trials: Array, hits: Array, limit: Array | float, alpha: float) -> range | None:
    """Return the batches whose rate of hits was plainly over `limit`, or None.

    A fresh bet starts at every batch, so a good past cannot hide a break. The stakes add up to 1:
    while no batch's true rate is over its limit, the chance of ever naming any is at most `alpha`.
    """
    later = np.arange(len(trials) - 1) + HALF_LIFE
    starts = np.log([FIRST_STAKE, *((1 - FIRST_STAKE) * HALF_LIFE / (later * (later + 1)))])
    ratios = hits * np.log(ODDS) - trials * np.log1p(limit * (ODDS - 1))
    after = ratios.cumsum(axis=1)
    opened = np.log(STAKES) + starts - (after - ratios)
    wealth = after + np.logaddexp.accumulate(opened, axis=1)
    total = np.logaddexp.reduce(wealth, axis=0)
    last = int(total.argmax())
    if total[last] < -math.log(alpha):
        return None
    return range(int(opened[wealth[:, last].argmax(), : last + 1].argmax()), last + 1)


def trials_to_reveal(limit: float, rate: float, alpha: float) -> int:
    """Estimate the trials for `find_break` to name a first batch at `rate` four times in five."""
    up, down = math.log(rate / limit), math.log((1 - rate) / (1 - limit))
    drift, noise = rate * up + (1 - rate) * down, (up - down) * math.sqrt(rate * (1 - rate))
    needed, z = -math.log(alpha * FIRST_STAKE * 0.5), 0.84  # half the stakes are near enough
    root = (z * noise + math.sqrt((z * noise) ** 2 + 4 * drift * needed)) / (2 * drift)
    return math.ceil(root**2)
