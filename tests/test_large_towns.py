"""The short cuts in an evaluator's start-up give exactly what CARLA's own code gives."""

import importlib.util
import os
import random
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from pilot_eval.hosted import large_towns
from pilot_sim.towns import Towns
from pilot_sim.world.town import Town


@pytest.fixture
def planner_class(monkeypatch):
    """A function, which imports CARLA's planner afresh."""
    api = Path(os.environ.get("CARLA_ROOT", ""), "PythonAPI/carla")
    if not (api / "agents").is_dir():
        pytest.skip("needs CARLA's `agents` package in CARLA_ROOT")
    monkeypatch.syspath_prepend(api)

    def imported():
        return importlib.reload(
            importlib.import_module("agents.navigation.global_route_planner")
        ).GlobalRoutePlanner

    return imported


def edges_of(planner):
    return [
        (start, end, edge["length"], edge["type"], edge["exit_waypoint"].id)
        for start, end, edge in planner._graph.edges(data=True)
    ]


@pytest.mark.parametrize("name", ["Town04", "Town15"])
def test_a_recalled_planner_has_the_same_graph_and_routes(
    planner_class, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(large_towns, "FEWEST_SEGMENTS", 0)
    town, rng = Town(Towns().file(name)).map, random.Random(0)
    original, quick_class = planner_class()(town, 1.0), planner_class()
    large_towns.remember_segments(quick_class, tmp_path)
    first, recalled = quick_class(town, 1.0), quick_class(town, 1.0)
    assert first._memo.segments is None
    assert recalled._memo.segments
    assert edges_of(original) == edges_of(first) == edges_of(recalled)
    places = [waypoint.transform.location for waypoint in town.generate_waypoints(50.0)]
    for ends in (rng.sample(places, 2) for _ in range(10)):
        theirs, ours = (
            [(waypoint.id, option) for waypoint, option in planner.trace_route(*ends)]
            for planner in (original, recalled)
        )
        assert theirs == ours


def test_the_geo_reference_is_read_from_the_header_alone(town):
    reader = SimpleNamespace(
        _get_latlon_ref=lambda world: ElementTree.fromstring(world.get_map().to_opendrive())
    )
    world = SimpleNamespace(get_map=lambda: town.map)
    whole = reader._get_latlon_ref(world)
    large_towns.read_only_headers(reader)
    short = reader._get_latlon_ref(world)
    assert [part.tag for part in short] == ["header"]
    assert "+lat_0" in short.findtext("*/geoReference") == whole.findtext("*/geoReference")
