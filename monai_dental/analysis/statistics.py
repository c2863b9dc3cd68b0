"""The statistics of a validation study. Each takes the images to be independent, and is NaN for too few of them."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import stats

from monai_dental.anatomy.results import Interval


def bland_altman(differences: np.ndarray) -> tuple[float, Interval, Interval, tuple[Interval, Interval]]:
    """The bias, its 95 % interval, the 95 % limits of agreement, and the interval of each limit."""
    count, bias = len(differences), float(differences.mean())
    deviation, t = (differences.std(ddof=1), stats.t.ppf(0.975, count - 1)) if count > 1 else (np.nan, np.nan)

    def around(middle: float, half: float) -> Interval:
        return float(middle - half), float(middle + half)

    low, high = limits = around(bias, 1.96 * deviation)
    of_a_limit = t * deviation * np.sqrt(3 / count)
    return (
        bias,
        around(bias, t * deviation / np.sqrt(count)),
        limits,
        (around(low, of_a_limit), around(high, of_a_limit)),
    )


@np.errstate(all="ignore")
def icc(ratings: np.ndarray) -> tuple[float, Interval]:
    """ICC(2,1) of (images, raters), with McGraw and Wong's 95 % interval: two-way random, absolute, single measures."""
    (n, k), centred = ratings.shape, ratings - ratings.mean()
    if n < 2:
        return np.nan, (np.nan, np.nan)
    images, raters = k * centred.mean(axis=1).var(ddof=1), n * centred.mean(axis=0).var(ddof=1)
    error = ((centred**2).sum() - (n - 1) * images - (k - 1) * raters) / ((n - 1) * (k - 1))
    value = (images - error) / (images + (k - 1) * error + k * (raters - error) / n)
    if np.isclose(value, 1, rtol=0, atol=1e-12):
        return 1.0, (1.0, 1.0)
    a, b = k * value * raters, (n * (1 + (k - 1) * value) - k * value) * error
    freedom = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))
    over, under = stats.f.ppf(0.975, n - 1, freedom), stats.f.ppf(0.975, freedom, n - 1)
    rest = k * raters + (k * n - k - n) * error
    low = n * (images - over * error) / (over * rest + n * images)
    return float(value), (float(low), float(n * (under * images - error) / (rest + n * under * images)))


def kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> tuple[float, Interval]:
    """Cohen's, unweighted, with his large-sample 95 % interval. NaN if both always give the same one class."""
    count = len(first)
    seen = sum(one == other for one, other in zip(first, second, strict=True)) / count
    chance = sum(first.count(each) * second.count(each) for each in set(first)) / count**2
    if chance == 1:
        return np.nan, (np.nan, np.nan)
    value, half = (seen - chance) / (1 - chance), 1.96 * float(np.sqrt(seen * (1 - seen) / count)) / (1 - chance)
    return value, (max(value - half, -1), min(value + half, 1))
