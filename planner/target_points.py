"""Navigation input: the two next points of the thinned route. Collection and driving share it."""

import bisect
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pilot_core.frames import Pose, arc_lengths_m
from pilot_core.road_options import RoadOption
from planner.route_progress import RouteProgress

# A smaller radius can be missed on a detour; a larger one drops a turn's point before the turn.
# Recorded targets depend on it, so weights must drive with the radius that they were trained on.
SWITCH_RADIUS_M = 7.5
TARGET_SEARCH_M = 50.0  # along the route, so that one which crosses itself skips no loop

LANE_CHANGES = (RoadOption.CHANGELANELEFT, RoadOption.CHANGELANERIGHT)


class Targets(NamedTuple):
    points_m: np.ndarray  # (2, 2), ego frame: the target and the one after it
    command: RoadOption  # of the point last cleared
    next_command: RoadOption  # of the target


def thin(points_m: np.ndarray, options: Sequence[RoadOption], spacing_m: float) -> list[int]:
    """The indices that the leaderboard keeps: ends, lane changes, new commands, long gaps."""
    steps_m = np.diff(arc_lengths_m(points_m))
    kept, since_m = [0], 0.0
    for index in range(1, len(points_m)):
        before, option = options[index - 1], options[index]
        new_command = option in LANE_CHANGES or (option != before and before not in LANE_CHANGES)
        if new_command or since_m > spacing_m or index == len(points_m) - 1:
            kept.append(index)
            since_m = 0.0
        else:
            since_m += steps_m[index - 1]
    return kept


class TargetTracker:
    """A target stays fixed in the world until the car comes within the switching radius.

    One that the car passed wide is cleared once it lies that far behind, along the route.
    """

    def __init__(
        self, dense_points_m: np.ndarray, options: Sequence[RoadOption], spacing_m: float
    ) -> None:
        kept = thin(dense_points_m, options, spacing_m)
        self._points_m = dense_points_m[kept, :2]
        self._options = [options[index] for index in kept]
        self._along_m: list[float] = arc_lengths_m(self._points_m).tolist()
        self._cleared = 0
        self._progress = RouteProgress(dense_points_m)
        dense_m = arc_lengths_m(dense_points_m[:, :2])
        self._left_behind_at = np.searchsorted(dense_m, dense_m[kept] + SWITCH_RADIUS_M).tolist()

    def update(self, pose: Pose) -> Targets:
        last = len(self._points_m) - 1
        behind = bisect.bisect(self._left_behind_at, self._progress.update(pose))
        self._cleared = max(self._cleared, min(behind, last) - 1)
        end = bisect.bisect(self._along_m, self._along_m[self._cleared] + TARGET_SEARCH_M) + 1
        next_m = self._points_m[self._cleared + 1 : end].tolist()
        ranges_m = [math.dist(point_m, pose[:2]) for point_m in next_m]
        if near_m := [range_m for range_m in ranges_m if range_m <= SWITCH_RADIUS_M]:
            self._cleared = min(self._cleared + 1 + ranges_m.index(max(near_m)), last - 1)
        target = self._cleared + 1
        points_m = pose.to_local(self._points_m[[target, min(target + 1, last)]])
        return Targets(points_m, self._options[self._cleared], self._options[target])
