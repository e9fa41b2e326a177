import itertools
import random

import carla
import numpy as np
import pytest

from data_collection.routes.wandering import generate_route
from pilot_core.errors import InputError
from pilot_core.road_options import RoadOption
from pilot_core.route_files import Route
from pilot_eval.builtin.scenarios import trigger_index
from pilot_eval.builtin.tracing import trace
from pilot_sim.towns import COUNTY_TOWN, Towns
from pilot_sim.towns.generator import COUNTY, TOWN, generate_town
from pilot_sim.world.signal_placement import build_signals


def test_the_shipped_town_is_seed_zero_and_has_lights_stops_and_an_avenue(town):
    assert town.opendrive == generate_town(town.name, 0)
    assert {s.blueprint.type_id for s in build_signals(town)} == {
        "traffic.traffic_light",
        "traffic.stop",
    }
    assert {abs(w.lane_id) for w in town.map.generate_waypoints(20)} == {1, 2}


def test_the_shipped_county_is_seed_zero():
    assert Towns().file(COUNTY_TOWN).read_text() == generate_town(COUNTY_TOWN, 0, COUNTY)


@pytest.mark.parametrize(
    ("seed", "layout"), [(0, TOWN), (1, TOWN), (2, TOWN), (0, COUNTY), (1, COUNTY)]
)
def test_every_lane_leads_on_without_a_gap(seed, layout):
    town = carla.Map("T", generate_town("T", seed, layout))
    waypoints = town.generate_waypoints(1.0)
    assert len(waypoints) > 1000
    for waypoint in waypoints:
        steps = [
            w.transform.location.distance(waypoint.transform.location) for w in waypoint.next(1.0)
        ]
        assert steps
        assert max(steps) < 1.4


@pytest.mark.parametrize(
    ("goal_m", "commands"),
    [
        ((260, -246, 0), [RoadOption.RIGHT]),
        ((160, -254, 0), [RoadOption.LEFT]),
        ((215, -300, 0), [RoadOption.STRAIGHT]),
        ((280, -250, 0), [RoadOption.RIGHT, RoadOption.CHANGELANELEFT]),
    ],
)
def test_tracing_names_turns_and_lane_changes(town, goal_m, commands):
    traced = trace(town.map, Route("0", town.name, [(215, -200, 0), goal_m]))
    assert [
        o for o, _ in itertools.groupby(traced.options) if o != RoadOption.LANEFOLLOW
    ] == commands
    assert np.linalg.norm(traced.points_m[-1] - goal_m) < 2


def test_a_position_far_from_any_road_is_refused(town):
    with pytest.raises(InputError, match="not on a road"):
        trace(town.map, Route("0", town.name, [(215, -200, 0), (900, 900, 0)]))


def test_generated_routes_are_seeded_and_trace_to_about_their_length(town):
    routes = [generate_route(town.map, "0", 300, random.Random(seed)) for seed in range(8)]
    assert routes[0] == generate_route(town.map, "0", 300, random.Random(0)) != routes[1]
    assert max(len(route.scenarios) for route in routes) > 1
    for route in routes:
        traced = trace(town.map, route)
        assert 270 < traced.along_m[-1] < 380
        triggers = [trigger_index(route, traced, scenario) for scenario in route.scenarios]
        assert triggers == sorted(triggers)
