"""Parts for scenes that are built by hand."""

import numpy as np

from data_collection.dataset.records import LANE_PIECE, Box, LaneLine, StopLineLabel
from planner.bev import BevExtent
from planner.plan import PATH_POINTS, WAYPOINTS, Plan, Signal
from training.labels.rasters import Canvas

EXTENT = BevExtent(behind_m=8, ahead_m=40, side_m=16)
CANVAS, CENTRES_M = Canvas(EXTENT, 0.5), EXTENT.centres_m(0.5)


def plan(speed_mps, heading_rad=0.0):
    path_m = np.outer(np.arange(1, PATH_POINTS + 1), (np.cos(heading_rad), np.sin(heading_rad)))
    return Plan.along(path_m, np.full(WAYPOINTS, speed_mps))


def lane(start, length_m=40, sides=(LaneLine.SEPARATOR, LaneLine.BOUNDARY), z_m=0.0, grade=0.0):
    """Four metres wide, in pieces of two."""
    corners_m = np.array([(0, -2), (0, 2), (2, 2), (2, -2)])
    return np.array(
        [
            (start.to_parent(corners_m + (x_m, 0)), sides, z_m + grade * x_m)
            for x_m in range(0, length_m, 2)
        ],
        LANE_PIECE,
    )


def body(number, x_m, y_m, half_m=1.0, tall_m=0.8, velocity_mps=(0, 0), yaw_rad=0.0):
    fields = {
        "position": (x_m, y_m, tall_m),
        "extent": (2 * half_m, half_m, tall_m),
        "yaw": yaw_rad,
    }
    return Box.model_validate(
        {"class": "vehicle", "id": number, "velocity_mps": velocity_mps, **fields}
    )


def red_line(distance_m):
    return StopLineLabel(distance_m=distance_m, signal=Signal.RED, faces_m=[])
