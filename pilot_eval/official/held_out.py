"""Recognises the benchmarks' routes by where they lead, whatever their file, ids and keypoints.

The routes are not ours to ship. `held_out.json` has only each one's length, and hashes of five
squares of ground that it passes.
"""

import hashlib
import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pilot_core.route_files import Route
from pilot_eval.builtin.tracing import TracedRoute

MARKS_FILE = Path(__file__).with_name("held_out.json")
SQUARE_M = 8.0
MARKS_NEEDED = 4  # of the five, so that a route is still known with an end cut off
# A far longer route that runs along a short one only shares its road. None follows a long one by
# chance.
LONGEST_SHARE = 1.5
SHORT_WITHIN_M = 500.0


class HeldOut(NamedTuple):
    name: str
    length_m: float
    marks: list[str]  # in the order in which they are passed


def mark_of(town: str, column: int, row: int) -> str:
    return hashlib.sha256(f"{town} {column} {row}".encode()).hexdigest()[:8]


def has_held_out_routes(town: str) -> bool:
    return town in _by_town()


def refuse_held_out(route: Route, traced: TracedRoute) -> None:
    if held_out := repeated_by(route.town, traced):
        raise route.refusal(
            f"it is {held_out}, and a model that trains on it cannot be scored there",
            advice="`routes --gather FILE --for-training` leaves such routes out. If the "
            "data is not for training, give --allow-benchmark-routes.",
        )


def repeated_by(town: str, traced: TracedRoute) -> str | None:
    """The name of the benchmark's route that this one is, if any."""
    squares = np.floor(traced.points_m[:, :2] / SQUARE_M).astype(int)
    entered = squares[np.diff(squares, axis=0, prepend=squares[:1] - 1).any(axis=1)]
    visits = defaultdict[str, list[int]](list)
    for number, square in enumerate(entered.tolist()):
        visits[mark_of(town, *square)].append(number)
    for route in _by_town().get(town, ()):
        may_be = (
            route.length_m > SHORT_WITHIN_M or traced.along_m[-1] < LONGEST_SHARE * route.length_m
        )
        if may_be and _passed_in_order(route.marks, visits) >= MARKS_NEEDED:
            return route.name
    return None


def _passed_in_order(marks: list[str], visits: dict[str, list[int]]) -> int:
    passed, latest = 0, 0
    for mark in marks:
        if later := [number for number in visits.get(mark, ()) if number >= latest]:
            passed, latest = passed + 1, later[0]
    return passed


@cache
def _by_town() -> dict[str, list[HeldOut]]:
    return {
        town: [HeldOut(name, length_m, marks.split()) for name, length_m, marks in routes]
        for town, routes in json.loads(MARKS_FILE.read_bytes()).items()
    }
