"""What a route tells the car to do at each of its points."""

from enum import IntEnum


class RoadOption(IntEnum):
    """The names and values of CARLA's `agents` package."""

    VOID = -1
    LEFT = 1
    RIGHT = 2
    STRAIGHT = 3
    LANEFOLLOW = 4
    CHANGELANELEFT = 5
    CHANGELANERIGHT = 6
