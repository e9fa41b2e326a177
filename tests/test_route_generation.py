import random

import pytest
from support import carla_pilot

from data_collection.routes.scenario_routes import FINDERS, scenario_routes
from leaderboard_configs import SCENARIO_ROUTES, SMOKE_ROUTES
from pilot_core.errors import InputError
from pilot_core.route_files import Route, Scenario, read_routes, write_routes
from pilot_eval.builtin.route_checks import checked_trace
from pilot_sim.towns import COUNTY_TOWN, Towns
from pilot_sim.world.town import Town


def test_the_county_has_a_sound_route_for_every_type_and_they_are_the_shipped_ones(tmp_path):
    county = Town(Towns().file(COUNTY_TOWN)).map
    routes = scenario_routes([county], ["all"], 1, random.Random(0))
    assert all(45 < checked_trace(county, route, FINDERS).along_m[-1] < 300 for route in routes)
    write_routes(tmp_path / "all.xml", routes)
    assert read_routes(tmp_path / "all.xml") == read_routes(SCENARIO_ROUTES)


def test_a_type_that_a_town_has_no_road_for_is_named(town):
    with pytest.raises(InputError, match="no road for HighwayExit in TownPilot"):
        scenario_routes([town.map], ["T_Junction", "HighwayExit"], 1, random.Random(0))


def test_checking_names_each_faulty_route_and_each_repeat_of_a_benchmark(tmp_path):
    street, first = [(215, -280, 0), (215, -340, 0)], read_routes(SMOKE_ROUTES)[0]
    routes = [
        Route("sound", "TownPilot", [(211, -340, 0), (211, -280, 0)]),
        Route("lost", "TownPilot", [street[0], (900, 900, 0)]),
        Route("nowhere", "Atlantis", street),
        Route("beside", "TownPilot", street, [], [Scenario("Accident", (211, -300, 0), 90)]),
        Route("typo", "TownPilot", street, [], [Scenario("Acident", (215, -300, 0), -90)]),
        Route("copy", "TownPilot", first.keypoints_m),
    ]
    write_routes(tmp_path / "mine.xml", routes)
    done = carla_pilot(
        "routes", "--check", tmp_path / "mine.xml", "--benchmark-routes", SMOKE_ROUTES
    )
    assert done.returncode == 1
    for line in (
        "Route lost: the position",
        "Routes nowhere: Unknown town",
        "Route beside: the trigger",
        "Route typo: the evaluator has no scenario Acident",
        "Route copy repeats benchmark route 0",
        "6 routes, of which 4 are faulty",
        "1 repeat a benchmark route",
    ):
        assert line in done.stdout
