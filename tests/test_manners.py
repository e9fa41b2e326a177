"""Two background cars on made-up ways, where they could pass through each other."""

import itertools
import math

import numpy as np
import pytest
from shapely import Polygon

from data_collection.episodes import manners
from data_collection.episodes.changing_lanes import eased
from data_collection.episodes.lanes import IN_JUNCTION, LANE_COLUMNS, YAW_RAD
from data_collection.episodes.rows import BODY_ROW, RIDER_ROW
from data_collection.episodes.tempers import RUDE, Temper
from pilot_core.frames import Pose, box_corners_m

ALONG_M = np.arange(150.0)
HALF_SIZE_M = (2.4, 1.0)


def way_through(x_m, y_m, junction_m=(0, 0)):
    way = np.zeros((len(ALONG_M), LANE_COLUMNS))
    way[:, 0], way[:, 1], way[slice(*junction_m), IN_JUNCTION] = x_m, y_m, 1
    way[:, YAW_RAD] = np.arctan2(np.gradient(way[:, 1]), np.gradient(way[:, 0]))
    return way


def driven(*cars):
    """The least room between two (way, state) pairs in 12 s, and how far the slower one gets."""
    riders, bodies = np.zeros(3, RIDER_ROW), np.zeros(3, BODY_ROW)
    ways = np.stack([np.zeros_like(cars[0][0]), *(way for way, _ in cars)])
    for rider, body, (way, state) in zip(riders[1:], bodies[1:], cars, strict=True):
        temper = {name: getattr(RUDE, name) for name in Temper._fields if name in RIDER_ROW.names}
        for name, value in (temper | state | {"way_m": len(way)}).items():
            rider[name] = value
        (body["half_length_m"], body["half_width_m"]), body["half_height_m"] = HALF_SIZE_M, 0.7
    least_m = math.inf
    for tick in range(240):
        manners.move(riders, ways, bodies, 0.05)
        if tick % 5 == 0:
            manners.decide(riders, ways, bodies, np.zeros(1, int), 7.0)
        poses = (Pose(*body) for body in bodies[["x_m", "y_m", "yaw_rad"]][1:].tolist())
        first, second = (Polygon(box_corners_m(pose, *HALF_SIZE_M)) for pose in poses)
        least_m = min(least_m, first.distance(second))
    return least_m, riders["along_m"][1:].min()


@pytest.mark.parametrize("angle_deg", [15, 40, 90])
def test_two_cars_that_have_both_claimed_a_junction_go_through_one_after_the_other(angle_deg):
    to_go_m, angle_rad = np.maximum(30 - ALONG_M, 0), math.radians(angle_deg)
    straight = way_through(ALONG_M, 0, (5, 35))
    joining = ALONG_M + to_go_m * (1 - math.cos(angle_rad)), to_go_m * math.sin(angle_rad)
    crossing = 30 + (ALONG_M - 30) * math.cos(angle_rad), (30 - ALONG_M) * math.sin(angle_rad)
    for other, lead_m, order in itertools.product((joining, crossing), range(9), (1, -1)):
        state = {"speed_mps": 8, "cleared_until_m": 35}
        cars = (
            (straight, state | {"along_m": 4}),
            (way_through(*other, (5, 35)), state | {"along_m": lead_m}),
        )
        least_m, slower_m = driven(*cars[::order])
        assert (least_m > 0, slower_m > 50) == (True, True)


@pytest.mark.parametrize("behind_m", range(10, 30, 2))
def test_a_car_does_not_draw_level_with_one_that_pulls_out_in_front_of_it(behind_m):
    change = {"changes_lane_until_m": 12, "change_length_m": 12, "change_right_m": 3.5}
    pulling_out = way_through(ALONG_M, 3.5 * eased(np.minimum(ALONG_M / 12, 1)))
    least_m, slower_m = driven(
        (pulling_out, change), (way_through(ALONG_M - behind_m, 3.5), {"speed_mps": 8})
    )
    assert (least_m > 0.3, slower_m > 50) == (True, True)
