"""How far along its route the car is, even after it has left the route and come back."""

import bisect
import math

import numpy as np

from pilot_core.frames import Pose, arc_lengths_m

PROGRESS_SEARCH_M = 10.0  # far more than a tick's drive, but short of where a route loops back
OFF_ROUTE_BEYOND_M = 7.5  # two lanes, so that overtaking is still on the route
REJOINS_WITHIN_M = 2.0  # in the route's own lane, and not the one beside it
REJOINS_WITHIN_RAD = math.radians(45)  # or crossing a later leg of the route would count


class RouteProgress:
    def __init__(self, points_m: np.ndarray) -> None:
        """The points are about a metre apart."""
        self._points_m, self._index = points_m[:, :2], 0
        self._along_m: list[float] = arc_lengths_m(self._points_m).tolist()

    def update(self, pose: Pose) -> int:
        """The index of the route's point beside the car. It never goes back."""
        limit_m = self._along_m[self._index] + PROGRESS_SEARCH_M
        near_m = self._points_m[self._index : bisect.bisect_left(self._along_m, limit_m) + 1]
        ranges_m = [math.dist(point_m, pose[:2]) for point_m in near_m.tolist()]
        self._index += ranges_m.index(min(ranges_m))
        if min(ranges_m) > OFF_ROUTE_BEYOND_M:
            self._index += rejoins_at(self._points_m[self._index :], pose) or 0
        return self._index


def rejoins_at(points_m: np.ndarray, pose: Pose) -> int | None:
    """The first of a route's points that the car is on, and heading its way."""
    local_m = pose.to_local(points_m[:, :2])
    forward_m, right_m = np.diff(local_m, axis=0).T
    is_aligned = np.abs(right_m) < forward_m * math.tan(REJOINS_WITHIN_RAD)
    found = np.flatnonzero(is_aligned & (np.linalg.norm(local_m[:-1], axis=1) < REJOINS_WITHIN_M))
    return int(found[0]) if found.size else None
