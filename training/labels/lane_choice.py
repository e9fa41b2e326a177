"""Picks the lane pieces that belong in a frame's labels: those near the car, and on its level."""

import math

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pilot_core.frames import Pose
from planner.bev import BevExtent

LANE_REACH_M = 6.0  # a piece is chosen by one corner, so this must exceed its diagonal
REGATHERED_EVERY_M = 60.0  # the town is searched this often, and a frame searches what that found

# Pieces are of one road if a chain of such steps joins them. The height is less than a bridge's.
JOINED_WITHIN_M = (5.0, 5.0, 1.5)
SAME_STOREY_M = 2.5  # another road counts if it is this near in height to the car's road beside it
HILLSIDE = 0.05  # of the distance between the two is added


class LaneChooser:
    def __init__(self, lanes: np.ndarray, extent: BevExtent) -> None:
        self._town, self._extent = lanes, extent
        self._xs_m, self._ys_m = lanes["corners_m"][:, 0].T.copy()
        farthest_m = math.hypot(max(extent.ahead_m, abs(extent.behind_m)), extent.side_m)
        self._reach_m = farthest_m + 2 * LANE_REACH_M + REGATHERED_EVERY_M
        self._gathered, self._gathered_at = lanes[:0], Pose(math.inf)

    def near(self, ego: Pose, floor_m: float) -> np.ndarray:
        """Those that may reach into the extent, in the ego frame. `floor_m` is the car's height."""
        if math.dist(ego[:2], self._gathered_at[:2]) > REGATHERED_EVERY_M:
            band = np.flatnonzero(np.abs(self._xs_m - ego.x_m) < self._reach_m)
            self._gathered = self._town[band[np.abs(self._ys_m[band] - ego.y_m) < self._reach_m]]
            self._gathered_at = ego
        lanes, extent = self._gathered, self._extent
        anchors_m = ego.to_local(lanes["corners_m"][:, 0]) - extent.corner_m
        inside = (anchors_m > -LANE_REACH_M) & (anchors_m < np.add(extent.size_m, LANE_REACH_M))
        near = lanes[inside[:, 0] & inside[:, 1]]
        near["corners_m"] = ego.to_local(near["corners_m"])
        near["z_m"] -= floor_m
        return on_own_level(near)


def on_own_level(lanes: np.ndarray) -> np.ndarray:
    """Without the roads that pass over or under the car's. `lanes` are in the ego frame."""
    if not len(lanes) or not np.ptp(lanes["z_m"]) > SAME_STOREY_M:  # or their heights are unknown
        return lanes
    places_m = np.column_stack([lanes["corners_m"].mean(axis=1), lanes["z_m"]])
    scaled = places_m / JOINED_WITHIN_M
    pairs = KDTree(scaled).query_pairs(1.0, output_type="ndarray")
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (len(lanes), len(lanes)))
    roads = connected_components(links, directed=False)[1]
    own_m = places_m[roads == roads[np.linalg.norm(scaled, axis=1).argmin()]]
    apart_m, beside = KDTree(own_m[:, :2]).query(places_m[:, :2])
    is_level = np.abs(places_m[:, 2] - own_m[beside, 2]) < SAME_STOREY_M + HILLSIDE * apart_m
    return np.asarray(lanes[is_level])
