"""How sure a mean over routes is, and how sure a difference between two runs is."""

from typing import NamedTuple

import numpy as np

LEVEL = 0.95
TAIL = (1 - LEVEL) / 2
FEWEST_PAIRS = 6  # five changes all go the same way once in 16 times by chance, which is over 5%
DEALS = 1999  # drawn where there are too many to try them all
DEALS_AT_ONCE = 200  # bounds the memory
Interval = tuple[float, float]


def mean_interval(values: np.ndarray, highest: float) -> Interval | None:
    """For values from 0 to `highest`, one for each route. A single one gives no interval.

    A few routes often all succeed, and then their spread says nothing about failures not yet seen.
    So each end allows for one more route at that end of the scale, as in Gaffke's bound. Its
    distribution is taken as the beta with the same two moments. For successes and failures that is
    exact, and gives the Clopper-Pearson interval.
    """
    if len(values) < 2:
        return None
    shares = np.clip(values / highest, 0, 1)
    return highest * _lower_end(shares), highest * (1 - _lower_end(1 - shares))


def _lower_end(shares: np.ndarray) -> float:
    from scipy.special import betaincinv  # slow to import

    with_worst = np.append(np.sort(shares), 0.0)  # sorted, so that order changes no last digit
    mean, variance = with_worst.mean(), with_worst.var() / (len(with_worst) + 1)
    if not variance:
        return 0.0
    size = mean * (1 - mean) / variance - 1
    return float(betaincinv(mean * size, (1 - mean) * size, TAIL))


class Evidence(NamedTuple):
    interval: Interval | None
    p_value: float
    is_significant: bool


def evidence_of(ours: np.ndarray, theirs: np.ndarray) -> Evidence:
    """Whether two runs differ. Each has a row for each route, and a column for each repetition.

    If they do not, it is chance which of a route's drives fell to which. The test deals them out
    again, so it assumes no shape. The interval is Student's, which alone overrates a few changes
    among many ties, so it is stretched to hold zero wherever the test leaves chance open.
    """
    from scipy import stats  # slow to import

    def gain(*columns: np.ndarray, axis: int) -> np.ndarray:
        sums = np.sum(columns, axis=axis)
        return np.asarray(sums[: ours.shape[1]].mean(axis=0) - sums[ours.shape[1] :].mean(axis=0))

    drives, p_value = np.hstack([ours, theirs]), 1.0
    if len(varied := drives[np.ptp(drives, axis=1) > 0]) > 1:
        options = {"n_resamples": DEALS, "batch": DEALS_AT_ONCE, "random_state": 0}
        test = stats.permutation_test(varied.T, gain, permutation_type="samples", **options)
        p_value = float(test.pvalue)
    changes = ours.mean(axis=1) - theirs.mean(axis=1)
    passes = p_value < 1 - LEVEL and len(changes) >= FEWEST_PAIRS
    if len(changes) < FEWEST_PAIRS or np.allclose(changes, changes[0]):
        return Evidence(None, p_value, passes)
    low, high = map(float, stats.ttest_1samp(changes, 0.0).confidence_interval(LEVEL))
    if not passes:
        low, high = min(low, 0.0), max(high, 0.0)
    return Evidence((low, high), p_value, not low <= 0 <= high)
