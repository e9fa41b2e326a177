"""A town's driving lanes as plain arrays, so that training needs no map."""

from __future__ import annotations  # the classes of `carla` have no `|`

import carla
import numpy as np

from agent.base import pose_of
from data_collection.dataset.records import LANE_PIECE, LaneLine

SAMPLE_STEP_M = 2.0  # pieces are straight, so a longer step makes fewer but cuts the bends
PIECE_LENGTH_M = 0.6 * SAMPLE_STEP_M  # over half a step, so that neighbours overlap


def lane_pieces(town: carla.Map) -> np.ndarray:
    # Both ways from each sample, since a lane's samples need not reach either of its ends.
    pieces = []
    for here in town.generate_waypoints(SAMPLE_STEP_M):
        across_m = _across_m(here)
        sides = (
            _side(here, here.left_lane_marking, here.get_left_lane()),
            _side(here, here.right_lane_marking, here.get_right_lane()),
        )
        spans_m = [(across_m, _across_m(ahead)) for ahead in here.next(PIECE_LENGTH_M)]
        spans_m += [(_across_m(behind), across_m) for behind in here.previous(PIECE_LENGTH_M)]
        pieces += [(np.vstack([rear_m, front_m[::-1]]), sides) for rear_m, front_m in spans_m]
    return np.array(pieces, LANE_PIECE)


def _across_m(lane: carla.Waypoint) -> np.ndarray:
    half_m = lane.lane_width / 2
    return pose_of(lane.transform).to_parent([(0.0, -half_m), (0.0, half_m)])


def _side(
    lane: carla.Waypoint, marking: carla.LaneMarking | None, beside: carla.Waypoint | None
) -> LaneLine:
    if lane.is_junction:
        return LaneLine.NONE
    if beside is None or beside.lane_type != carla.LaneType.Driving:
        return LaneLine.BOUNDARY
    solid = (carla.LaneMarkingType.Solid, carla.LaneMarkingType.SolidSolid)
    return LaneLine.SOLID if marking and marking.type in solid else LaneLine.SEPARATOR
