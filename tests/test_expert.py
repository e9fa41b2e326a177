import math
from dataclasses import replace

import numpy as np
import pytest

from data_collection.expert.habits import Habits
from data_collection.expert.planning import Expert
from data_collection.expert.route import Beside, Lane, RouteLine
from data_collection.expert.snapshot import Body, LanePath, Snapshot, StopLine
from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption
from planner.plan import Signal

CAR, PERSON, BICYCLE = (2.45, 0.92, 0.75), (0.2, 0.2, 0.9), (0.8, 0.3, 0.8)
ROAD_M = np.outer(np.arange(200.0), (1, 0, 0))


def expert(left=Beside.NOTHING, junction_m=(0, 0)):
    def lane_at(point_m):
        return Lane(3.5, left, in_junction=bool(junction_m[0] < point_m[0] < junction_m[1]))

    return Expert(RouteLine(ROAD_M, [RoadOption.LANEFOLLOW] * len(ROAD_M), lane_at))


def body(kind, x_m, y_m, velocity_mps=(0.0, 0.0), size=CAR, z_m=0.7, **more):
    yaw_rad = math.atan2(velocity_mps[1], velocity_mps[0])
    return Body(1, kind, Pose(x_m, y_m, yaw_rad), z_m, size, velocity_mps, **more)


def plan_for(driver, others, speed_mps=8.0, x_m=0.0, y_m=0.0, ticks=1, lines=()):
    world = Snapshot(body("vehicle", x_m, y_m, (speed_mps, 0)), others, list(lines), 8.0)
    return [driver.decide(world) for _ in range(ticks)][-1].plan


def reach_m(driver, others=(), lines=(), speed_mps=8.0, x_m=0.0):
    """How far the expert plans to drive in four seconds."""
    ego = body("vehicle", x_m, 0, (speed_mps, 0))
    return driver.decide(Snapshot(ego, list(others), list(lines), 8.0)).plan.travelled_m[-1]


@pytest.mark.parametrize(
    "other",
    [
        body("vehicle", 15, -3.5, (-8, 0)),
        body("vehicle", -6, 0, (9, 0)),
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
    assert 0.9 < nearest_edge_m - (reach_m(expert(), [other]) + CAR[0]) < 4.5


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
    assert reach_m(driver, lines=sign, speed_mps=0.5, x_m=7.6) < 0.2
    assert reach_m(driver, lines=sign, speed_mps=0.0, x_m=7.7) > 10
    assert reach_m(driver, lines=sign, speed_mps=2.0, x_m=8.5) > 10


def test_a_lane_change_is_smooth_and_waits_for_a_car_alongside():
    points_m = np.vstack([ROAD_M[:21], ROAD_M[25:] + (0, 3.5, 0)])
    options = [RoadOption.LANEFOLLOW] * len(points_m)
    options[20:22] = [RoadOption.CHANGELANERIGHT] * 2
    line = RouteLine(points_m, options)
    assert np.abs(line.yaws_rad).max() < 0.35
    assert reach_m(Expert(line)) > 25
    assert reach_m(Expert(line), [body("vehicle", -1, 3.5, (8, 0))]) < 16


@pytest.mark.parametrize("left", [Beside.SAME_WAY, Beside.ONCOMING])
@pytest.mark.parametrize(
    "obstacle",
    [
        body("vehicle", 25, 1.2, is_parked=True),
        body("static", 25, 0.3, size=(0.2, 0.2, 0.3)),
        body("bicycle", 18, 1.0, (2, 0), BICYCLE),
    ],
    ids=lambda obstacle: obstacle.kind,
)
def test_it_plans_a_way_round(obstacle, left):
    path_m = plan_for(expert(left), [obstacle]).path_m
    beside_m = np.interp(25, *path_m.T)
    assert obstacle.pose.y_m - obstacle.half_size_m[1] - beside_m - CAR[1] > 0.7
    assert beside_m > -3.6


def test_it_queues_behind_a_car_in_the_middle_of_the_lane():
    plan = plan_for(expert(Beside.SAME_WAY), [body("vehicle", 25, 0.1, is_parked=True)])
    assert np.abs(plan.path_m[:, 1]).max() < 0.01
    assert plan.speeds_mps[-1] < 1.5


def test_it_looks_and_waits_for_a_gap_before_it_takes_the_oncoming_lane():
    barrier = body("static", 14, 0, size=(1.0, 1.4, 1.0))
    driver, oncoming = expert(Beside.ONCOMING), body("vehicle", 50, -3.5, (-10, 0))
    assert plan_for(driver, [barrier], 0.0).travelled_m[-1] < 2
    assert plan_for(driver, [barrier, oncoming], 0.0, ticks=30).travelled_m[-1] < 2
    assert plan_for(driver, [barrier], 0.0).travelled_m[-1] > 20


def test_it_leaves_room_for_a_door_and_for_a_car_over_the_centre_line():
    assert (
        -0.9
        < np.interp(25, *plan_for(expert(), [body("vehicle", 25, 2.7, is_parked=True)]).path_m.T)
        < -0.4
    )
    assert np.interp(15, *plan_for(expert(), [body("vehicle", 30, -1.9, (-8, 0))]).path_m.T) > 0.3


def test_it_moves_over_for_an_emergency_vehicle_but_not_into_a_car():
    ambulance = body("vehicle", -40, 0, (15, 0), is_emergency=True)
    assert plan_for(expert(Beside.SAME_WAY), [ambulance]).path_m[-1, 1] == pytest.approx(-3.5)
    plan = plan_for(expert(Beside.SAME_WAY), [ambulance, body("vehicle", 0, -3.5, (8, 0))])
    assert plan.path_m[-1, 1] == pytest.approx(0)


def test_it_leaves_a_parking_space_once_the_lane_is_free():
    parked, passing = body("vehicle", 9, 3.4, is_parked=True), body("vehicle", -8, 0, (8, 0))
    driver = expert()
    assert plan_for(driver, [parked, passing], 0.0, y_m=3.4).travelled_m[10] < 0.2
    plan = plan_for(driver, [parked], 0.0, y_m=3.4)
    assert plan.waypoints_m[-1] == pytest.approx((plan.travelled_m[-1], -3.4), abs=1.0)
    assert plan.travelled_m[-1] > 12


@pytest.mark.parametrize(("red_lines_m", "expected_m"), [((), 17.0), ((45.0,), 32.0)])
def test_it_waits_outside_a_junction_for_a_car_unless_that_has_a_red_light(red_lines_m, expected_m):
    lane = LanePath(np.column_stack([np.full(120, 27.0), np.arange(-55.0, 65)]), red_lines_m)
    crossing = body("vehicle", 27, -30, (0, 9), paths=(lane,))
    assert reach_m(expert(junction_m=(20, 35)), [crossing]) == pytest.approx(expected_m, abs=1.0)


def test_it_expects_a_car_to_follow_its_lane_round_a_bend():
    angles = np.arange(40) / 15
    bend_m = np.column_stack([30 - 15 * (1 - np.cos(angles)), -18.7 + 15 * np.sin(angles)])[:24]
    lane = LanePath(np.vstack([bend_m, bend_m[-1] - np.outer(np.arange(1, 60), (1, 0))]))
    turning = body("vehicle", 30, -18.7, (0, 5), paths=(lane,))
    assert reach_m(expert(), [turning]) == pytest.approx(32)
    assert reach_m(expert(), [body("vehicle", 30, -18.7, (0, 5))]) < 27


def test_it_runs_from_a_much_faster_car_only_if_that_does_not_brake():
    assert reach_m(expert(), [body("vehicle", -15, 0, (13, 0))]) > 40
    assert reach_m(
        expert(), [body("vehicle", -15, 0, (13, 0), acceleration_mps2=-2)]
    ) == pytest.approx(32)


def test_after_a_long_wait_it_edges_out_ahead_of_a_slow_car_but_not_of_a_steady_stream():
    lane = LanePath(np.column_stack([np.full(120, 9.0), np.arange(-55.0, 65)]))

    def reach_after_m(ticks, speed_mps, lines=()):
        cars = [
            body("vehicle", 9, y_m, (0, speed_mps), paths=(lane,)) for y_m in (-12, -20, -28, -36)
        ]
        return plan_for(
            expert(junction_m=(3, 18)), cars, 0.0, ticks=ticks, lines=lines
        ).travelled_m[-1]

    assert reach_after_m(20, 3.0) < 1 < 10 < reach_after_m(140, 3.0)
    assert reach_after_m(140, 3.0, [StopLine(70, Signal.RED)]) > 10
    assert reach_after_m(140, 5.0) < 1


def test_it_cruises_slowly_enough_beside_a_sidewalk_to_stop_for_a_walker():
    def speed_mps(lane):
        driver = Expert(RouteLine(ROAD_M, [RoadOption.LANEFOLLOW] * len(ROAD_M), lambda _: lane))
        world = Snapshot(body("vehicle", 0, 0, (12, 0)), [], [], 25.0)
        return driver.decide(world).plan.speeds_mps[-1]

    assert speed_mps(Lane(beside_sidewalk=True)) == pytest.approx(10.5)
    assert speed_mps(Lane()) > 20


@pytest.mark.parametrize(
    ("prop", "slows"),
    [
        (body("static", 30, 4.5, size=(0.5, 0.5, 1.0)), True),
        (body("vehicle", 30, 4.5, is_parked=True), True),
        (body("static", 30, 4.5, size=(0.5, 0.5, 0.3)), False),
        (body("static", 30, 14, size=(0.5, 0.5, 1.0)), False),
        (body("static", -3, 4.5, size=(0.5, 0.5, 1.0)), False),
    ],
)
def test_it_slows_before_what_could_hide_a_walker(prop, slows):
    world = Snapshot(body("vehicle", 0, 0, (14, 0)), [prop], [], 14.0)
    assert expert().decide(world).plan.speeds_mps[-1] == pytest.approx(9.3 if slows else 14, 0.05)


def test_it_learns_which_way_a_stream_goes_and_forgets_once_it_has_left():
    along_m = np.arange(60.0)
    straight = LanePath(np.column_stack([40 - along_m, 0 * along_m - 3.5]))
    turning = LanePath(
        np.column_stack([np.maximum(40 - along_m, 15), np.minimum(21.5 - along_m, -3.5)])
    )
    habits, ego, newcomer = (
        Habits(0.05),
        body("vehicle", 0, 0),
        body("vehicle", 39, -3.5, (-9, 0), paths=(straight, turning)),
    )
    for number in range(3):
        assert len(habits.expected(newcomer).paths) == 2
        for at_m, step_m in zip(turning.points_m, np.diff(turning.points_m, axis=0), strict=False):
            car = replace(body("vehicle", *at_m, 9 * step_m, paths=(turning,)), id=number)
            habits.watch(ego, [car], is_waiting=True)
    (path,) = habits.expected(newcomer).paths
    assert path.points_m is turning.points_m
    habits.watch(body("vehicle", 30, 0), [], is_waiting=False)
    assert len(habits.expected(newcomer).paths) == 2
