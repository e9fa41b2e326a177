from dataclasses import replace

import numpy as np
import pytest
from expert_scenes import BICYCLE, CAR, PERSON, ROAD_M, body, expert, plan_for, reach_m

from data_collection.expert.planning import Expert
from data_collection.expert.route import Beside, RouteLine
from data_collection.expert.snapshot import LanePath, StopLine
from pilot_core.road_options import RoadOption
from planner.plan import Signal

BARRIER = (1.0, 1.4, 1.0)
OWN_LANE = LanePath(ROAD_M[:, :2].copy())


@pytest.mark.parametrize(
    "other",
    [
        body("vehicle", 15, -3.5, (-8, 0)),
        body("vehicle", -9, 0, (8, 0)),
        body("vehicle", 15, 0, z_m=8.0),
        body("walker", 15, 4, size=PERSON),
        body("walker", 15, 3, (0, 2), PERSON),
        body("static", 15, 0, size=(0.9, 0.7, 0.03)),
    ],
    ids=["oncoming", "following", "on a bridge", "on the sidewalk", "walking away", "debris"],
)
def test_it_keeps_its_speed_past(other):
    assert reach_m(expert(), [other]) == pytest.approx(32)


@pytest.mark.parametrize(
    ("other", "nearest_edge_m"),
    [
        (body("vehicle", 22, 0), 19.55),
        (body("static", 20, 0.5, size=(0.2, 0.2, 0.3)), 19.8),
        (body("walker", 18, 4.5, (0, -2), PERSON), 17.8),
        (body("vehicle", 20, -14, (0, 6)), 19.08),
    ],
    ids=["a standing car", "a cone", "a walker stepping out", "cross traffic"],
)
def test_it_stops_short_of(other, nearest_edge_m):
    travelled_m = plan_for(expert(), [other]).travelled_m
    assert travelled_m[30] + CAR[0] < nearest_edge_m - 0.5  # those that move are crossing by 3 s
    assert travelled_m[-1] + CAR[0] > nearest_edge_m - 4.5


def test_it_falls_back_from_a_slower_leader_without_stopping():
    assert 12 < reach_m(expert(), [body("vehicle", 12, 0, (4, 0))]) < 16 + 12 - 2 * CAR[0] - 3


@pytest.mark.parametrize(
    ("signal", "line_m", "expected_m"),
    [
        (Signal.RED, 20, 14.5),
        (Signal.GREEN, 20, 32),
        (Signal.YELLOW, 20, 14.5),
        (Signal.YELLOW, 8, 32),
    ],
)
def test_lights(signal, line_m, expected_m):
    assert reach_m(expert(), lines=[StopLine(line_m, signal)]) == pytest.approx(expected_m, abs=0.1)


def test_only_a_full_stop_at_the_sign_releases_it():
    driver, sign = expert(), [StopLine(12.0, Signal.STOP_SIGN)]
    assert reach_m(driver, lines=sign, speed_mps=0.0) < 7.8  # stopping early does not count
    plan_for(driver, lines=sign, speed_mps=4.0, x_m=4.0, ticks=38)
    assert reach_m(driver, lines=sign, speed_mps=0.5, x_m=7.6) < 0.2
    assert reach_m(driver, lines=sign, speed_mps=0.0, x_m=7.7) > 10
    assert reach_m(driver, lines=sign, speed_mps=2.0, x_m=8.5) > 10


def test_a_lane_change_is_smooth_and_waits_for_a_car_alongside():
    points_m = np.vstack([ROAD_M[:21], ROAD_M[25:] + (0, 3.5, 0)])
    options = [RoadOption.LANEFOLLOW] * len(points_m)
    options[20:22] = [RoadOption.CHANGELANERIGHT] * 2
    line = RouteLine(points_m, options)
    assert np.abs(line.yaws_rad).max() < 0.35
    assert reach_m(Expert(line, 8.0)) > 25
    assert reach_m(Expert(line, 8.0), [body("vehicle", -1, 3.5, (8, 0))]) < 32 - 2 * CAR[0]


@pytest.mark.parametrize("left", [Beside.SAME_WAY, Beside.ONCOMING])
@pytest.mark.parametrize(
    "obstacle",
    [
        body("vehicle", 25, 1.2),
        body("static", 25, 0.3, size=(0.2, 0.2, 0.3)),
        body("bicycle", 18, 1.0, (2, 0), BICYCLE),
    ],
    ids=lambda obstacle: obstacle.kind,
)
def test_it_plans_a_way_round(obstacle, left):
    path_m = plan_for(expert(left), [obstacle]).path_m
    beside_m = np.interp(25, *path_m.T)
    assert obstacle.pose.y_m - obstacle.half_size_m[1] - beside_m - CAR[1] > 0.55
    assert beside_m > -3.6


def test_it_queues_behind_a_car_in_the_middle_of_the_lane():
    plan = plan_for(expert(Beside.SAME_WAY), [body("vehicle", 25, 0.1)])
    assert np.abs(plan.path_m[:, 1]).max() < 0.01
    assert plan.speeds_mps[-1] < 1.5


def test_it_waits_for_a_gap_before_it_takes_the_oncoming_lane():
    barrier, oncoming = body("static", 14, 0, size=BARRIER), body("vehicle", 50, -3.5, (-10, 0))
    assert plan_for(expert(Beside.ONCOMING), [barrier, oncoming], 0.0).travelled_m[25] < 1
    assert reach_m(expert(Beside.ONCOMING), [barrier], 0.0) > 12


def test_with_no_gap_it_waits_where_a_pass_can_start_and_does_not_close_up():
    stream = [body("vehicle", x_m, -3.5, (-10, 0)) for x_m in range(5, 125, 15)]
    assert reach_m(expert(Beside.ONCOMING), [body("static", 14, 0, size=BARRIER), *stream], 0) < 1


def test_it_passes_cyclists_without_braking_for_them():
    cyclists = [body("bicycle", x_m, 0.6, (2.2, 0), BICYCLE, paths=(OWN_LANE,)) for x_m in (13, 19)]
    speeds_mps = plan_for(expert(Beside.ONCOMING), cyclists, 2.2).speeds_mps
    assert np.diff(speeds_mps).min() > -0.05
    assert speeds_mps[-1] > 7


@pytest.mark.parametrize(("behind_m", "expected_m"), [(None, (4, 9)), (-8, (1, 2.5)), (-6, (0, 0))])
def test_it_backs_out_of_a_dead_end_as_far_as_there_is_room(behind_m, expected_m):
    others = [body("static", 54, 0, size=BARRIER)]
    others += [body("vehicle", 50 + behind_m, 0)] if behind_m else []
    plan = plan_for(expert(Beside.ONCOMING, start_m=50), others, 0.0, x_m=50)
    assert expected_m[0] <= -plan.waypoints_m[-1, 0] <= expected_m[1]


def test_it_does_not_back_away_from_a_queue():
    assert reach_m(expert(start_m=50), [body("vehicle", 55.5, 0)], 0.0, x_m=50, ticks=100) == 0


def test_it_leaves_room_for_a_door_and_for_a_car_over_the_centre_line():
    assert -0.9 < np.interp(25, *plan_for(expert(), [body("vehicle", 25, 2.7)]).path_m.T) < -0.4
    assert np.interp(15, *plan_for(expert(), [body("vehicle", 30, -1.9, (-8, 0))]).path_m.T) > 0.3


def test_it_moves_over_for_an_emergency_vehicle_but_not_into_a_car():
    ambulance = body("vehicle", -40, 0, (15, 0), is_emergency=True)
    assert plan_for(expert(Beside.SAME_WAY), [ambulance]).path_m[-1, 1] == pytest.approx(-3.5, 0.01)
    plan = plan_for(expert(Beside.SAME_WAY), [ambulance, body("vehicle", 0, -3.5, (8, 0))])
    assert plan.path_m[-1, 1] == pytest.approx(0)


def test_it_leaves_a_parking_space_once_the_lane_is_free():
    parked, passing = body("vehicle", 9, 3.4), body("vehicle", -8, 0, (8, 0))
    driver = expert()
    assert plan_for(driver, [parked, passing], 0.0, y_m=3.4).travelled_m[10] < 0.2
    plan = plan_for(driver, [parked], 0.0, y_m=3.4)
    assert plan.waypoints_m[-1] == pytest.approx((plan.travelled_m[-1], -3.4), abs=1.0)
    assert plan.travelled_m[-1] > 12


@pytest.mark.parametrize(("red_lines_m", "waits"), [((), True), ((45.0,), False)])
def test_it_gives_way_to_a_car_unless_that_has_a_red_light(red_lines_m, waits):
    lane = LanePath(np.column_stack([np.full(120, 27.0), np.arange(-55.0, 65)]), red_lines_m)
    crossing = body("vehicle", 27, -30, (0, 9), paths=(lane,))
    travelled_m = plan_for(expert(junction_m=(20, 35)), [crossing]).travelled_m
    assert (travelled_m[35] < 21) == waits  # as that car would cross
    assert travelled_m[-1] == pytest.approx(32) or waits


def test_it_expects_a_car_to_follow_its_lane_round_a_bend():
    angles = np.arange(40) / 15
    bend_m = np.column_stack([30 - 15 * (1 - np.cos(angles)), -18.7 + 15 * np.sin(angles)])[:24]
    lane = LanePath(np.vstack([bend_m, bend_m[-1] - np.outer(np.arange(1, 60), (1, 0))]))
    turning = body("vehicle", 30, -18.7, (0, 5), paths=(lane,))
    assert reach_m(expert(), [turning]) == pytest.approx(32)
    assert reach_m(expert(), [body("vehicle", 30, -18.7, (0, 5))]) < 27


def test_it_runs_from_a_much_faster_car_only_if_that_does_not_brake():
    chaser, driver = body("vehicle", -15, 0, (13, 0)), expert()
    assert reach_m(expert(), [chaser]) > 40
    for speed_mps in np.linspace(13, 11, 11):
        reached_m = reach_m(driver, [replace(chaser, velocity_mps=(speed_mps, 0.0))])
    assert reached_m == pytest.approx(32)


def cruise_mps(others=(), **lane):
    return plan_for(expert(top_speed_mps=22.0, **lane), others, 14.0).speeds_mps[-1]


def test_it_takes_its_speed_from_the_road_and_from_the_traffic():
    assert cruise_mps(beside_sidewalk=True) == pytest.approx(10.5)
    assert cruise_mps() == pytest.approx(15)
    assert cruise_mps(left=Beside.SAME_WAY) == pytest.approx(20)
    assert cruise_mps([body("vehicle", 10, -3.5, (18, 0))]) == pytest.approx(18.5)


@pytest.mark.parametrize(
    ("prop", "slows"),
    [
        (body("static", 30, 4.5, size=(0.5, 0.5, 1.0)), True),
        (body("vehicle", 30, 4.6), True),
        (body("walker", 30, 4.5, size=PERSON), True),
        (body("static", 30, 4.5, size=(0.5, 0.5, 0.3)), False),
        (body("static", 30, 14, size=(0.5, 0.5, 1.0)), False),
        (body("static", -3, 4.5, size=(0.5, 0.5, 1.0)), False),
    ],
)
def test_it_slows_before_a_walker_and_what_could_hide_one(prop, slows):
    speeds_mps = plan_for(expert(top_speed_mps=14.0), [prop], 14.0).speeds_mps
    assert speeds_mps.min() == pytest.approx(9 if slows else 14, abs=0.3)


def test_it_expects_a_car_in_a_stream_to_go_where_the_one_before_has_gone():
    along_m = np.arange(120.0)
    straight = LanePath(np.column_stack([70 - along_m, 0 * along_m - 3.5]))
    across = LanePath(
        np.column_stack([np.maximum(70 - along_m, 30), np.maximum(along_m - 43.5, -3.5)])
    )
    newcomer = body("vehicle", 62, -3.5, (-9, 0), paths=(straight, across))
    gone_on = body("vehicle", 5, -3.5, (-9, 0), paths=(straight,))
    gone_across = body("vehicle", 30, 25, (0, 9), paths=(across,))
    assert reach_m(expert(), [newcomer, gone_on]) == pytest.approx(32)
    assert abs(reach_m(expert(), [newcomer, gone_across]) - 32) > 3


@pytest.mark.parametrize("step", [1, 30])
def test_a_step_back_in_the_evaluators_plan_is_left_out(step):
    points_m = np.insert(ROAD_M, step, ROAD_M[step - 1] - (0.4, 0, 0), axis=0)
    line = RouteLine(points_m, [RoadOption.LANEFOLLOW] * len(points_m))
    assert line.along_m[-1] == pytest.approx(199, abs=0.6)


def test_a_route_that_climbs_from_a_raised_first_point_is_whole():
    points_m = np.vstack([(0, 0, 0.5), np.outer(np.arange(200.0), (1, 0, 0.01))])
    line = RouteLine(points_m, [RoadOption.LANEFOLLOW] * len(points_m))
    assert line.at(198.0) == pytest.approx((198, 0), abs=0.2)


def test_it_keeps_to_the_side_to_see_past_a_barrier():
    stream = [body("vehicle", x_m, -3.5, (-10, 0)) for x_m in range(5, 125, 15)]
    plan = plan_for(expert(Beside.ONCOMING), [body("static", 36, 0, size=BARRIER), *stream])
    assert plan.speeds_mps[-1] < 2
    assert -0.8 < plan.waypoints_m[-1, 1] < -0.4
