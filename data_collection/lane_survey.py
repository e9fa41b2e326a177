"""A town's driving lanes as plain arrays, so that training needs no map."""

from __future__ import annotations  # the classes of `carla` have no `|`

from array import array

import carla
import numpy as np

from data_collection.dataset.records import LANE_PIECE, LaneLine

SAMPLE_STEP_M = 2.0  # pieces are straight, so a longer step makes fewer but cuts the bends
PIECE_LENGTH_M = 0.6 * SAMPLE_STEP_M  # over half a step, so that neighbours overlap


def lane_pieces(town: carla.Map) -> np.ndarray:
    """A large town has most of a million, so their corners are worked out all at once."""
    ends, sides = array("f"), array("B")
    for here in town.generate_waypoints(SAMPLE_STEP_M):
        # Both ways from each sample, since a lane's samples need not reach either of its ends.
        middle, fronts, rears = _end(here), here.next(PIECE_LENGTH_M), here.previous(PIECE_LENGTH_M)
        for front in fronts:
            ends.extend(middle + _end(front))
        for rear in rears:
            ends.extend(_end(rear) + middle)
        sides.extend(_sides(here) * (len(fronts) + len(rears)))
    x_m, y_m, z_m, yaw_deg, width_m = np.moveaxis(np.reshape(ends, (-1, 2, 5)), 2, 0)
    centres_m, right_m = x_m + 1j * y_m, 0.5j * width_m * np.exp(1j * np.radians(yaw_deg))
    corners_m = centres_m[:, [0, 0, 1, 1]] + right_m[:, [0, 0, 1, 1]] * (-1, 1, 1, -1)
    pieces = np.zeros(len(x_m), LANE_PIECE)
    pieces["corners_m"] = np.stack([corners_m.real, corners_m.imag], axis=-1)
    pieces["sides"], pieces["z_m"] = np.reshape(sides, (-1, 2)), z_m.mean(axis=1)
    return pieces


def _end(lane: carla.Waypoint) -> tuple[float, ...]:
    transform = lane.transform
    at = transform.location
    return at.x, at.y, at.z, transform.rotation.yaw, lane.lane_width


def _sides(lane: carla.Waypoint) -> tuple[LaneLine, LaneLine]:
    if lane.is_junction:
        return LaneLine.NONE, LaneLine.NONE
    left = _side(lane.left_lane_marking, lane.get_left_lane())
    return left, _side(lane.right_lane_marking, lane.get_right_lane())


def _side(marking: carla.LaneMarking | None, beside: carla.Waypoint | None) -> LaneLine:
    if beside is None or beside.lane_type != carla.LaneType.Driving:
        return LaneLine.BOUNDARY
    solid = (carla.LaneMarkingType.Solid, carla.LaneMarkingType.SolidSolid)
    return LaneLine.SOLID if marking and marking.type in solid else LaneLine.SEPARATOR
