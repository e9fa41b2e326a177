"""How two runs differ, route by route, once it is sure that their routes are the same."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pilot_core.errors import InputError
from pilot_eval.scoring.intervals import FEWEST_PAIRS, Interval, evidence_of
from pilot_eval.scoring.joining import JoinedRun
from pilot_eval.scoring.records import Drive

SAME_WITHIN = 0.05  # points: a smaller change rounds to none in a table
# Evaluators and servers trace one route to lengths that differ by a point or two, or a lane change.
SAME_LENGTH_WITHIN_M = 3.0
SAME_LENGTH_WITHIN_SHARE = 0.02


class Pair(NamedTuple):
    route_id: str
    driving_score: float
    against: float

    @property
    def change(self) -> float:
        return self.driving_score - self.against


@dataclass(frozen=True)
class Comparison:
    pairs: list[Pair]  # the greatest loss first
    difference: float
    interval: Interval | None
    p_value: float
    is_significant: bool
    missing: int  # drives of these routes that either run lacks, and that count as zero

    @property
    def changed(self) -> list[Pair]:
        return [pair for pair in self.pairs if abs(pair.change) > SAME_WITHIN]

    @property
    def summary(self) -> str:
        routes, changed = len(self.pairs), len(self.changed)
        better = sum(pair.change > 0 for pair in self.changed)
        lacking = f"{self.missing} drives are missing, and count as 0. " if self.missing else ""
        counts = (
            f"{lacking}Of {routes} route{'s' * (routes > 1)}: {better} better, {changed - better} "
            f"worse and {routes - changed} the same. The mean change is {self.difference:+.2f}"
        )
        if routes < FEWEST_PAIRS:
            return f"{counts}, which could be chance: it takes {FEWEST_PAIRS} routes to tell."
        spread = ", 95% interval {:+.2f} to {:+.2f}".format(*self.interval) if self.interval else ""
        verdict = "is unlikely to be chance" if self.is_significant else "could be chance"
        return f"{counts}{spread}, which {verdict} (p = {self.p_value:.2g})."


def compare(run: JoinedRun, other: JoinedRun) -> Comparison:
    """Over the routes that both were to drive. One that only the other recorded scores zero."""
    check_comparable(run, other)
    ours, theirs = (side.by_route(lambda d: d.scores.score_composed) for side in (run, other))
    names = ours.keys() | theirs.keys() | {*(run.route_ids or []), *(other.route_ids or [])}
    for side in (run, other):
        names &= set(side.route_ids or names)
    in_order = sorted(names)
    scores, against = (
        np.array([found.get(name, [0.0] * side.repetitions) for name in in_order])
        for found, side in ((ours, run), (theirs, other))
    )
    pairs = list(map(Pair, in_order, scores.mean(axis=1).tolist(), against.mean(axis=1).tolist()))
    pairs.sort(key=lambda pair: pair.change)
    recorded = sum(name in names for side in (run, other) for name, _ in side.drives)
    difference, missing = (
        float(scores.mean() - against.mean()),
        scores.size + against.size - recorded,
    )
    return Comparison(pairs, difference, *evidence_of(scores, against), missing)


def check_comparable(run: JoinedRun, other: JoinedRun) -> None:
    """Every routes file has a route 0, so a shared id proves nothing."""
    if not set(run.rules) & set(other.rules):
        both = " and ".join(side.rules[0].value for side in (run, other))
        raise InputError(f"The two runs follow different rules, {both}, so they do not compare.")
    if run.max_game_s != other.max_game_s:
        raise InputError("The two runs have different --max-game-time, so they do not compare.")
    ours, theirs = map(_one_drive_of_each_route, (run, other))
    if not (shared := sorted(ours.keys() & theirs.keys())):
        raise InputError("The two runs have no route in common.")
    files = {side.run.routes_sha256 if side.run else None for side in (run, other)}
    for name in shared:
        if difference := _difference(ours[name], theirs[name], len(files - {None}) > 1):
            raise InputError(
                f"The two runs drove different routes, so they do not compare: route {name!r} "
                f"{difference}."
            )


def _one_drive_of_each_route(run: JoinedRun) -> dict[str, Drive]:
    """The one that got farthest, which knows most about its route."""
    drives = sorted(run.drives.values(), key=lambda drive: drive.scores.score_route)
    return {drive.key[0]: drive for drive in drives}


def _difference(ours: Drive, theirs: Drive, files_differ: bool) -> str | None:
    if ours.town_name and theirs.town_name and ours.town_name != theirs.town_name:
        return f"is in {ours.town_name} in one, and in {theirs.town_name} in the other"
    if ours.route_sha256 and theirs.route_sha256:
        is_same = ours.route_sha256 == theirs.route_sha256
        return None if is_same else "has other positions or scenarios in each"
    lengths_m = ours.meta.route_length, theirs.meta.route_length
    # A drive that never began has no length, or that of straight lines between its positions.
    have_lengths = all(lengths_m) and ours.scores.score_route and theirs.scores.score_route
    if have_lengths and not math.isclose(
        *lengths_m, rel_tol=SAME_LENGTH_WITHIN_SHARE, abs_tol=SAME_LENGTH_WITHIN_M
    ):
        return "is {:.0f} m long in one, and {:.0f} m in the other".format(*lengths_m)
    if ours.kinds and theirs.kinds and ours.kinds[0] != theirs.kinds[0]:
        return f"has {ours.kinds[0]} in one, and {theirs.kinds[0]} in the other"
    return "comes from another routes file in each" if files_differ else None
