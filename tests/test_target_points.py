import math
from itertools import pairwise

import numpy as np
import pytest

from data_collection.expert.route import RouteLine
from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption
from planner.route_progress import RouteProgress
from planner.target_points import TargetTracker, thin

FOLLOW, LEFT, CHANGE = RoadOption.LANEFOLLOW, RoadOption.LEFT, RoadOption.CHANGELANERIGHT


def straight(length_m):
    return np.outer(np.arange(length_m + 1.0), (1, 0, 0))


def test_thinning_keeps_ends_commands_lane_changes_and_long_gaps():
    options = [FOLLOW] * 10 + [LEFT] * 10 + [FOLLOW] * 70 + [CHANGE] * 2 + [FOLLOW] * 9
    assert thin(straight(100), options, 50) == [0, 10, 20, 72, 90, 91, 100]


def test_a_target_stays_put_until_the_car_is_within_the_switching_radius():
    tracker = TargetTracker(straight(200), [FOLLOW] * 100 + [LEFT] * 20 + [FOLLOW] * 81, 200)
    seen = {}
    for x_m in np.arange(0, 200, 0.5):
        targets = tracker.update(Pose(x_m, 0, 0))
        seen.setdefault((*(targets.points_m[:, 0] + x_m), *targets[1:]), x_m)
    assert seen == {
        (100, 120, FOLLOW, LEFT): 0,
        (120, 200, LEFT, FOLLOW): 92.5,
        (200, 200, FOLLOW, FOLLOW): 112.5,
    }


def test_targets_are_in_the_ego_frame():
    targets = TargetTracker(straight(30), [FOLLOW] * 31, 50).update(Pose(0, 2, np.pi / 2))
    assert targets.points_m[0] == pytest.approx((-2, -30))


def test_a_target_that_is_passed_wide_is_cleared_once_it_is_behind():
    tracker = TargetTracker(straight(200), [FOLLOW] * 100 + [LEFT] * 20 + [FOLLOW] * 81, 200)
    targets_x_m = {x_m: tracker.update(Pose(x_m, 9, 0)).points_m[0, 0] + x_m for x_m in range(140)}
    assert [targets_x_m[x_m] for x_m in (107, 108, 127, 128)] == [100, 120, 120, 200]


def line_through(*corners_m):
    legs = [np.linspace(a, b, round(math.dist(a, b)), False) for a, b in pairwise(corners_m)]
    return np.pad(np.concatenate(legs), ((0, 0), (0, 1)))


ROUND_A_BLOCK = line_through((0, 0), (50, 0), (50, 80), (90, 80), (90, 0), (200, 0))
OVER_ITSELF = line_through((0, 0), (100, 0), (100, 60), (50, 60), (50, -60))


def test_after_a_short_cut_the_route_is_picked_up_where_the_car_rejoins_it():
    tracker = TargetTracker(ROUND_A_BLOCK, [FOLLOW] * len(ROUND_A_BLOCK), 50)
    line, progress_m = RouteLine(ROUND_A_BLOCK, [FOLLOW] * len(ROUND_A_BLOCK)), 0.0
    for x_m in range(120):
        targets = tracker.update(Pose(x_m, 0, 0))
        progress_m, _ = line.progress_m(Pose(x_m, 0, 0), progress_m)
    assert 0 < targets.points_m[0, 0] <= 52
    assert targets.points_m[0, 1] == pytest.approx(0)
    assert line.at(progress_m) == pytest.approx((119, 0), abs=0.1)


def test_straying_across_a_later_leg_of_the_route_skips_nothing():
    progress = RouteProgress(OVER_ITSELF)
    assert [progress.update(Pose(x_m, 9, 0)) for x_m in range(70)] == list(range(70))
