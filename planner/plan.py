"""What the expert and the policy both output, and what the controller follows."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pilot_core.frames import EGO_HALF_LENGTH_M, arc_lengths_m, interpolate

# A plan says where to be over the next 4 s, and which way to go for the next 40 m.
WAYPOINTS = 40
WAYPOINT_STEP_S = 0.1
PATH_POINTS = 40
PATH_STEP_M = 1.0
WAYPOINT_TIMES_S = WAYPOINT_STEP_S * np.arange(WAYPOINTS + 1)  # the present comes first


class Signal(IntEnum):
    """What governs the route's next stop line."""

    NONE = 0
    GREEN = 1
    YELLOW = 2
    RED = 3
    STOP_SIGN = 4


# Where the ego's centre waits, before the line. Farther back than this a stop at a sign does
# not count; nearer than this a light beside the line is seen edge-on.
WAITING_DISTANCE_M = {Signal.YELLOW: 5.5, Signal.RED: 5.5, Signal.STOP_SIGN: 4.3}
STOPS_FOR_YELLOW_MPS2 = 4.5  # if a stop takes more it drives on; less would risk meeting the red


def can_stop_for_yellow(speed_mps: float, line_m: float) -> bool:
    """With its bumper half a metre short of a line that is `line_m` from the car's centre."""
    return speed_mps**2 < 2 * STOPS_FOR_YELLOW_MPS2 * (line_m - EGO_HALF_LENGTH_M - 0.5)


def from_origin(points_m: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros((1, 2)), points_m])


def runs_backwards(path_m: np.ndarray) -> bool:
    """Such a path is driven in reverse."""
    return bool(path_m[1, 0] < -PATH_STEP_M)


@dataclass(frozen=True)
class Plan:
    """Where to drive, in metres in the ego frame of that moment: x forward, y to the right.

    The waypoints are 0.1 s apart and the path's points 1 m. Neither includes the origin.
    """

    waypoints_m: np.ndarray  # (WAYPOINTS, 2): where to be at each time, which sets the speed
    path_m: np.ndarray  # (PATH_POINTS, 2): by distance, so it still steers at a standstill

    @classmethod
    def along(cls, path_m: np.ndarray, speeds_mps: np.ndarray) -> "Plan":
        """Travel a path with one speed for each time step, straight on if it runs out."""
        beyond_m = path_m[-1] + 100 * (path_m[-1] - path_m[-2])
        line_m = from_origin(np.vstack([path_m, beyond_m]))
        travelled_m = speeds_mps.cumsum() * WAYPOINT_STEP_S
        return cls(interpolate(travelled_m, arc_lengths_m(line_m), line_m), path_m)

    @classmethod
    def from_waypoints(cls, waypoints_m: ArrayLike) -> "Plan":
        """For a model that predicts no path. It follows the waypoints, and goes straight on."""
        waypoints_m = np.asarray(waypoints_m, float)
        line_m = [np.zeros(2)]
        for point_m in waypoints_m:  # those of a car that stands give no direction
            if np.linalg.norm(point_m - line_m[-1]) > PATH_STEP_M / 2:
                line_m.append(point_m)
        onward_m = line_m[-1] - line_m[-2] if len(line_m) > 1 else np.array([PATH_STEP_M, 0.0])
        longer_m = np.array([*line_m, line_m[-1] + 2 * PATH_POINTS * onward_m])
        steps_m = PATH_STEP_M * np.arange(1, PATH_POINTS + 1)
        return cls(waypoints_m, interpolate(steps_m, arc_lengths_m(longer_m), longer_m))

    @cached_property
    def travelled_m(self) -> np.ndarray:
        """The distance covered by each of WAYPOINT_TIMES_S."""
        return arc_lengths_m(self._track_m)

    @property
    def speeds_mps(self) -> np.ndarray:
        return np.diff(self.travelled_m) / WAYPOINT_STEP_S

    @cached_property
    def is_reverse(self) -> bool:
        return runs_backwards(self.path_m)

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.waypoints_m).all() and np.isfinite(self.path_m).all())

    def position_at(self, times_s: np.ndarray) -> np.ndarray:
        return interpolate(times_s, WAYPOINT_TIMES_S, self._track_m)

    @cached_property
    def _track_m(self) -> np.ndarray:
        return from_origin(self.waypoints_m)
