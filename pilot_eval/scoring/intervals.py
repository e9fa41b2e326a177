"""How sure a mean over routes is, and how two runs differ route by route."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pilot_core.errors import InputError
from pilot_eval.scoring.joining import JoinedRun
from pilot_eval.scoring.normalised import normalised_score

RESAMPLES = 2000  # leaves 50 beyond each end; more would steady the ends, and slow `score`
PERCENTILES = (2.5, 97.5)
Interval = tuple[float, float]


def bootstrap(values: np.ndarray) -> Interval:
    """A 95% interval of the mean. The same values give the same one, in any order."""
    rng, ordered = np.random.default_rng(0), np.sort(values)
    means = [ordered[rng.integers(len(values), size=len(values))].mean() for _ in range(RESAMPLES)]
    low, high = np.percentile(means, PERCENTILES).tolist()
    return low, high


def by_route(run: JoinedRun) -> dict[str, np.ndarray]:
    """Score, success and normalised score, as means over a route's repetitions, which are alike."""
    means = defaultdict[str, np.ndarray](lambda: np.zeros(3))
    for (name, _), drive in run.drives.items():
        figures = (drive.scores.score_composed, drive.is_success, normalised_score(drive))
        means[name] += np.divide(figures, run.repetitions)
    return dict(means)


def intervals(run: JoinedRun) -> list[Interval]:
    """Of each figure in `by_route`. Missing routes are zeros."""
    present = list(by_route(run).values())
    absent = max(run.planned // run.repetitions - len(present), 0)
    return [bootstrap(values) for values in np.array(present + [np.zeros(3)] * absent).T]


class Pair(NamedTuple):
    route_id: str
    driving_score: float
    against: float


@dataclass(frozen=True)
class Comparison:
    pairs: list[Pair]  # the greatest loss first
    difference: float
    interval: Interval


def compare(run: JoinedRun, other: JoinedRun) -> Comparison:
    """Over the routes that both were to drive. One that only the other recorded scores zero."""
    if not set(run.rules) & set(other.rules):
        both = " and ".join(side.rules[0].value for side in (run, other))
        raise InputError(f"The two runs follow different rules, {both}, so they do not compare.")
    ours, theirs = by_route(run), by_route(other)
    names = ours.keys() | theirs.keys() | {*(run.route_ids or []), *(other.route_ids or [])}
    for side in (run, other):
        names &= set(side.route_ids or names)
    if not names & ours.keys() & theirs.keys():
        raise InputError("The two runs have no route in common.")
    for key in run.drives.keys() & other.drives.keys():
        if len({side.drives[key].town_name for side in (run, other)} - {""}) > 1:
            raise InputError(f"Route {key[0]!r} is in a different town in each of the two runs.")
    pairs = [
        Pair(name, *(float(side[name][0]) if name in side else 0.0 for side in (ours, theirs)))
        for name in sorted(names)
    ]
    pairs.sort(key=lambda pair: pair.driving_score - pair.against)
    gains = np.array([pair.driving_score - pair.against for pair in pairs])
    return Comparison(pairs, float(gains.mean()), bootstrap(gains))
