"""The expert gets into dense traffic and across it, and does not wait for a better gap for ever."""

from dataclasses import replace

import numpy as np
import pytest
from expert_scenes import CAR, ROAD_M, body, expert, plan_for, reach_m

from data_collection.expert.detours import Placed
from data_collection.expert.following import NO_LEADER, travel_m
from data_collection.expert.outlook import outlook_of
from data_collection.expert.planning import Expert
from data_collection.expert.route import Beside, Lane, RouteLine
from data_collection.expert.sight import Seen, Sight
from data_collection.expert.snapshot import LanePath, Snapshot, StopLine
from pilot_core.road_options import RoadOption
from planner.plan import Signal

CHANGE_M = 60


def cross_stream(x_m, speed_mps, gap_m):
    lane = LanePath(np.column_stack([np.full(200, float(x_m)), np.arange(-100.0, 100)]))
    places_m = np.arange(-4, -85, -gap_m)
    return [body("vehicle", x_m, y_m, (0, speed_mps), paths=(lane,)) for y_m in places_m]


def test_with_no_gap_it_edges_out_unless_a_light_is_there():
    def edged_m(lines):
        driver = expert(junction_m=(3, 18))
        return reach_m(driver, cross_stream(9, 9, 9), 0.0, lines=lines)

    assert 2.5 < edged_m([]) < 9 - CAR[0] - CAR[1] - 1
    assert edged_m([StopLine(3, Signal.GREEN)]) < 0.5


def test_it_backs_its_nose_out_of_a_stream():
    plan = plan_for(expert(start_m=50), cross_stream(53.55, 9, 9), 0.0, x_m=50)
    assert -3 < plan.waypoints_m[-1, 0] < -1.5


def test_at_a_green_light_it_waits_inside_a_junction_that_has_room():
    stream, light = cross_stream(22, 9, 9), StopLine(6, Signal.GREEN)
    reached_m = reach_m(expert(junction_m=(6, 30)), stream, 0.0, lines=[light])
    assert light.along_m + CAR[0] < reached_m < 22 - CAR[0] - CAR[1]


@pytest.mark.parametrize(("junction_m", "goes_on"), [((3, 22), True), ((0, 0), False)])
def test_a_fast_stream_is_expected_to_go_on_at_a_junction(junction_m, goes_on):
    lane = LanePath(np.column_stack([np.full(300, 12.0), np.arange(-150.0, 150)]))
    last, line = (
        body("vehicle", 12, -40, (0, 20), paths=(lane,)),
        expert(junction_m=junction_m).line,
    )
    ego = Placed(Seen(body("vehicle", 0.0, 0.0)), 0.0, 0.0, 1.0, *CAR[:2])
    sighted = Sight(0.05).look(Snapshot(ego.body, [last], []))
    futures = outlook_of(line, ego, sighted, [], np.inf, 8.0).forecasts.futures
    crossing_s = [0.1 * np.abs(future.poses[:, 1]).argmin() for future in futures]
    assert crossing_s[0] == pytest.approx(2)
    assert (max(crossing_s) > 7) == goes_on


def changing_lane(right_m, junction_m=(0, 0)):
    """With the ego where it waits for the change."""
    points_m = np.vstack([ROAD_M[: CHANGE_M - 1], ROAD_M[CHANGE_M + 2 :] + (0, right_m, 0)])
    options = [RoadOption.LANEFOLLOW] * len(points_m)
    options[CHANGE_M - 2 : CHANGE_M] = [RoadOption.CHANGELANERIGHT] * 2

    def lane_at(point_m):
        in_junction = bool(junction_m[0] < point_m[0] < junction_m[1])
        return Lane(3.5, Beside.SAME_WAY, Beside.SAME_WAY, in_junction)

    return Expert(RouteLine(points_m, options, lane_at), start_m=CHANGE_M - 8.0)


def in_right_lane(ahead_m, speed_mps):
    lane = LanePath(ROAD_M[:, :2] + (0, 3.5))
    return body("vehicle", CHANGE_M - 8.0 + ahead_m, 3.5, (speed_mps, 0), paths=(lane,))


def test_from_a_standstill_it_changes_lane_ahead_of_a_car_that_is_closing_up_on_its_leader():
    driver, leader, closing = changing_lane(3.5), in_right_lane(4, 8), in_right_lane(-28, 12)
    for speed_mps in np.linspace(11, 12, 11):
        cars = [leader, replace(closing, velocity_mps=(speed_mps, 0.0))]
        plan = plan_for(driver, cars, 0.0, x_m=CHANGE_M - 8)
    assert plan.waypoints_m[24, 1] > 1.75  # over the line before that car is there


def test_a_car_in_the_lane_that_the_route_moves_away_from_is_not_taken_to_cut_in():
    def reached_m(*cars):
        return reach_m(changing_lane(-3.5, (5, 20)), cars, 0.0, x_m=CHANGE_M - 8)

    assert reached_m(in_right_lane(-10, 12)) == pytest.approx(reached_m())


def test_a_forecast_brakes_for_a_leader_and_for_a_light_as_a_car_can():
    behind_leader_m = travel_m(14.0, 0.0, (20.0, 8.0, 0.0), np.inf, 80)
    assert (behind_leader_m < 20 + 8 * 0.1 * np.arange(81)).all()
    at_light_m = travel_m(20.0, 0.0, NO_LEADER, 90.0, 80)
    assert at_light_m[-1] == pytest.approx(90, abs=0.5)
    assert np.diff(at_light_m, 2).min() / 0.1**2 > -7


def test_a_car_that_a_scenario_throws_into_a_stream_is_steady_from_the_start():
    sight, ego, car = Sight(0.05), body("vehicle", 0.0, 0.0), body("vehicle", 50, -3.5)
    for speed_mps in (0.0, 20.0, 20.0):
        thrown = replace(car, velocity_mps=(-speed_mps, 0.0))
        (seen,) = sight.look(Snapshot(ego, [thrown], [])).seen
    assert seen.is_steady
    assert seen.acceleration_mps2 == 0
