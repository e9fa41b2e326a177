"""A car's side doors, as solid panels while they are open."""

import math
from enum import IntEnum

from pilot_sim.world.pose import Pose3d, Vector

# One door serves every car.
OPEN_DEG = 60.0  # it then reaches 0.9 m out from the car's side
HALF_SIZE_M: Vector = (0.52, 0.06, 0.4)
SILL_M = 0.3  # the height of its lower edge
FRONT_HINGE_SHARE = 0.38  # of the car's half length, ahead of its middle


class Door(IntEnum):
    FRONT_LEFT = 0
    FRONT_RIGHT = 1
    REAR_LEFT = 2
    REAR_RIGHT = 3


def open_pose(door: Door, car_half_size_m: Vector) -> Pose3d:
    """The middle of the panel's lower edge, in the car's frame."""
    is_rear, is_right = divmod(door, 2)
    side, half_length_m = 2 * is_right - 1, HALF_SIZE_M[0]
    hinge_x_m = FRONT_HINGE_SHARE * car_half_size_m[0] - is_rear * 2 * half_length_m
    back_m = half_length_m * math.cos(math.radians(OPEN_DEG))
    out_m = half_length_m * math.sin(math.radians(OPEN_DEG))
    y_m = side * (car_half_size_m[1] + out_m)
    return Pose3d(hinge_x_m - back_m, y_m, SILL_M, yaw_deg=-side * OPEN_DEG)
