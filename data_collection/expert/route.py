"""The line that the expert drives: the evaluator's plan, evenly spaced and smoothed."""

import bisect
import cmath
import math
import operator
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pilot_core.compiling import compiled
from pilot_core.frames import Pose, arc_lengths_m, interpolate
from pilot_core.road_options import RoadOption
from planner.route_progress import OFF_ROUTE_BEYOND_M, PROGRESS_SEARCH_M, rejoins_at
from planner.target_points import LANE_CHANGES

POINT_SPACING_M = 0.5  # finer follows tight bends better, but each search covers more points
POINTS_PER_LOOKUP = 2  # of the lane on the map, which changes too slowly to need every point

SETS_OFF_IN_M = 4.0  # farther than any step back
SMOOTHING_M = 0.7  # takes the kinks out of the plan; more would cut the corners of junctions
LANE_CHANGE_SMOOTHING_M = 4.0  # spreads the plan's sideways jump over about 16 m

# Where the ego's centre waits before a junction or a lane change, and how far past it traffic
# still matters. At a junction that keeps its bumper outside; at a change, it has barely turned.
JUNCTION_GATE_M = (-3.2, 25.0)
LANE_CHANGE_GATE_M = (-7.0, 35.0)
STRAYS_WITHIN_M = (-6.0, 6.0)  # of a junction, cars are not yet in the middle of their lanes


class Beside(Enum):
    NOTHING = 0
    SAME_WAY = 1
    ONCOMING = 2


class Lane(NamedTuple):
    width_m: float = 3.5
    left: Beside = Beside.NOTHING
    right: Beside = Beside.NOTHING
    in_junction: bool = False
    beside_sidewalk: bool = False


class RouteLine:
    def __init__(
        self,
        points_m: np.ndarray,
        options: Sequence[RoadOption],
        lane_at: Callable[[np.ndarray], Lane] = lambda point_m: Lane(),
        is_junction: Callable[[np.ndarray], bool] | None = None,
    ) -> None:
        """A lane is looked up only when it is needed, if `is_junction` is there to ask instead."""
        kept = _moving_forward(points_m[:, :2])  # the evaluators raise the first point, to spawn at
        knots_m = arc_lengths_m(points_m[kept])
        even_m = np.arange(0.0, knots_m[-1], POINT_SPACING_M)
        line_m = interpolate(even_m, knots_m, points_m[kept])
        # The plan changes lane in one sideways jump.
        changes_m = knots_m[[options[index] in LANE_CHANGES for index in kept]]
        to_change_m = np.abs(even_m[:, None] - changes_m).min(axis=1, initial=np.inf)
        blend = np.clip(2 - to_change_m / (2 * LANE_CHANGE_SMOOTHING_M), 0, 1)[:, None]
        tight_m, wide_m = _smooth(line_m, SMOOTHING_M), _smooth(line_m, LANE_CHANGE_SMOOTHING_M)
        self.points_m = tight_m + blend * (wide_m - tight_m)
        self.along_m = arc_lengths_m(self.points_m)
        dx, dy = np.gradient(self.points_m[:, :2], axis=0).T
        self.yaws_rad = np.unwrap(np.arctan2(dy, dx))
        lookups_m = line_m[::POINTS_PER_LOOKUP]
        self._lane = cache(lambda index: lane_at(lookups_m[index]))
        in_junction = map(is_junction or (lambda at_m: lane_at(at_m).in_junction), lookups_m)
        self._lanes_along_m = self.along_m[::POINTS_PER_LOOKUP].tolist()
        inside = np.diff([False, *in_junction, False]).nonzero()[0]
        junctions_m = np.take(self._lanes_along_m, inside, mode="clip").reshape(-1, 2)
        changes_m = np.interp(changes_m, even_m, self.along_m)
        changes_m = changes_m[np.diff(changes_m, prepend=-np.inf) > 2 * LANE_CHANGE_SMOOTHING_M]
        self.lane_changes_m: list[float] = changes_m.tolist()
        self._strays_m = [
            *(junctions_m + STRAYS_WITHIN_M).tolist(),
            *(changes_m[:, None] + 2 * np.array(STRAYS_WITHIN_M)).tolist(),
        ]
        self.crossings_m = [
            *(junctions_m + JUNCTION_GATE_M).tolist(),
            *(changes_m[:, None] + LANE_CHANGE_GATE_M).tolist(),
        ]

    def lane_at(self, along_m: float) -> Lane:
        return self._lane(max(bisect.bisect(self._lanes_along_m, along_m) - 1, 0))

    def is_mid_lane(self, along_m: float) -> bool:
        """Whether the line is where traffic keeps to: away from junctions and its lane changes."""
        return not any(start_m < along_m < end_m for start_m, end_m in self._strays_m)

    def height_m(self, along_m: float) -> float:
        index = max(bisect.bisect(self._lanes_along_m, along_m) - 1, 0)
        return float(self.points_m[POINTS_PER_LOOKUP * index, 2])

    def points_beside(self, along_m: np.ndarray, right_m: np.ndarray) -> np.ndarray:
        """As complex numbers. The line goes straight on past its ends."""
        return _beside(self.points_m, self.along_m, self.yaws_rad, along_m, right_m)

    def at(self, along_m: np.ndarray | float) -> np.ndarray:
        return interpolate(along_m, self.along_m, self.points_m[:, :2])

    def window(self, start_m: float, end_m: float) -> slice:
        first, last = np.searchsorted(self.along_m, (start_m, end_m)).tolist()
        return slice(min(first, len(self.along_m) - 1), last + 1)

    def locate(
        self, points_m: np.ndarray, window: slice
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For (..., 2) points: distance along the line, offset to its right, and its yaw there."""
        line = self.points_m[window], self.along_m[window], self.yaws_rad[window]
        along_m, right_m, yaw_rad = _located(points_m.reshape(-1, 2), *line)
        shape = points_m.shape[:-1]
        return along_m.reshape(shape), right_m.reshape(shape), yaw_rad.reshape(shape)

    def progress_m(self, pose: Pose, before_m: float) -> tuple[float, float]:
        """With the offset to the right. Searches near the last answer: a route may cross itself."""
        window = self.window(before_m - 2, before_m + PROGRESS_SEARCH_M)
        along_m, right_m, _ = self.locate(pose.position_m, window)
        nearest = self.points_beside(along_m[None], np.zeros(1))[0]
        is_off_route = abs(nearest - complex(*pose[:2])) > OFF_ROUTE_BEYOND_M
        if is_off_route and (onward := rejoins_at(self.points_m[window.start :], pose)):
            rejoined_m = self.along_m[window.start + onward]
            window = self.window(rejoined_m, rejoined_m + PROGRESS_SEARCH_M)
            along_m, right_m, _ = self.locate(pose.position_m, window)
        return float(along_m), float(right_m)


@compiled()
def _beside(
    line_m: np.ndarray,
    knots_m: np.ndarray,
    yaws_rad: np.ndarray,
    along_m: np.ndarray,
    right_m: np.ndarray,
) -> np.ndarray:
    points = np.empty(len(along_m), np.complex128)
    for row, at_m in enumerate(along_m):
        on_line_m = min(max(at_m, 0.0), knots_m[-1])
        last = max(np.searchsorted(knots_m, on_line_m), 1)
        share = (knots_m[last] - on_line_m) / (knots_m[last] - knots_m[last - 1])
        before, after = (
            complex(line_m[last - 1, 0], line_m[last - 1, 1]),
            complex(line_m[last, 0], line_m[last, 1]),
        )
        heading = cmath.rect(1.0, yaws_rad[last] + share * (yaws_rad[last - 1] - yaws_rad[last]))
        points[row] = (
            after + share * (before - after) + heading * complex(at_m - on_line_m, right_m[row])
        )
    return points


@compiled()
def _located(
    points_m: np.ndarray, line_m: np.ndarray, along_m: np.ndarray, yaws_rad: np.ndarray
) -> np.ndarray:
    found = np.empty((3, len(points_m)))
    for row, (x_m, y_m) in enumerate(points_m):
        nearest = ((line_m[:, 0] - x_m) ** 2 + (line_m[:, 1] - y_m) ** 2).argmin()
        dx, dy, yaw_rad = x_m - line_m[nearest, 0], y_m - line_m[nearest, 1], yaws_rad[nearest]
        found[0, row] = along_m[nearest] + dx * math.cos(yaw_rad) + dy * math.sin(yaw_rad)
        found[1, row], found[2, row] = dy * math.cos(yaw_rad) - dx * math.sin(yaw_rad), yaw_rad
    return found


def _moving_forward(points_m: np.ndarray) -> list[int]:
    """The official plan repeats points, and steps back where two keypoints' traces meet."""
    # Its very first step may be one of those.
    away = np.argmax(np.linalg.norm(points_m - points_m[0], axis=1) > SETS_OFF_IN_M)
    kept, heading, rows_m = [0], (points_m[away] - points_m[0]).tolist(), points_m.tolist()
    for index, point_m in enumerate(rows_m):
        step_m = list(map(operator.sub, point_m, rows_m[kept[-1]]))
        if math.hypot(*step_m) > 0.3 and sum(map(operator.mul, step_m, heading)) >= 0:
            kept.append(index)
            heading = step_m
    return kept


def _smooth(line_m: np.ndarray, sigma_m: float) -> np.ndarray:
    pad = round(4 * sigma_m / POINT_SPACING_M) + 1
    padded = np.pad(line_m, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(padded, sigma_m / POINT_SPACING_M, axis=0)[pad:-pad])
