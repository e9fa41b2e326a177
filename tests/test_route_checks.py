"""Routes are traced as CARLA traces them, slips are refused, and benchmarks' routes are known."""

import os
import random
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import carla
import numpy as np
import pytest
from support import SHARED, carla_pilot

from pilot_core.errors import InputError
from pilot_core.route_files import Route, read_routes, write_routes
from pilot_eval.builtin.lane_graph import place_of
from pilot_eval.builtin.route_checks import checked_trace
from pilot_eval.builtin.scenarios import SCENARIOS
from pilot_eval.builtin.tracing import trace
from pilot_eval.official.held_out import repeated_by

SOUND = """<routes>
<route id="0" town="TownPilot">
<waypoints><position x="215" y="-275" z="0"/><position x="215" y="-345" z="0"/></waypoints>
<scenarios>
<scenario name="a" type="ParkedObstacle">
<trigger_point x="215" y="-280" z="0" yaw="270"/>
<distance value="30"/>
</scenario>
</scenarios>
</route>
</routes>"""
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the benchmarks' files")


def checked(town, folder, text):
    (folder / "r.xml").write_text(text)
    return [checked_trace(town.map, route, SCENARIOS) for route in read_routes(folder / "r.xml")]


def shared_map(name):
    return carla.Map(name, (SHARED / f"maps/{name}.xodr").read_text())


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"30"', '"30,5"', 7, "not a number"),
        ('"30"', '"300"', 7, "300 m from its trigger"),
        ('"30"', '"-3"', 7, "-3 m from its trigger"),
        ('<distance value="30"/>', "<distance>30</distance>", 7, "text is not read"),
        ("<distance value", "<distance val", 7, "has no value"),
        ("<distance", "<distanse", 7, "Did you mean 'distance'"),
        ("<distance", '<distance value="9"/><distance', 7, "twice"),
        ("<distance", '<direction value="Left"/><distance', 7, "Did you mean 'left'"),
        ("<distance", '<frequency value="9"/><distance', 7, "has no from"),
        ('name="a"', 'name="a" distance="9"', 5, "must be an element"),
        ("ParkedObstacle", "ParkedObstacel", 5, "no scenario ParkedObstacel"),
        ('yaw="270"', 'yaw="90"', 6, "does not face along"),
        ('y="-280"', 'y="-200"', 6, "is not on the route"),
        ("scenarios>", "events>", 5, "read only inside <scenarios>"),
        ("scenarios>", "senarios>", 4, "Did you mean 'scenarios'"),
        ("<scenarios>", "<scenarios/><scenarios>", 4, "only the first"),
        ("</waypoints>", '<postion x="1" y="1" z="0"/></waypoints>', 3, "'position'"),
        ("</waypoints>", '<waypoint x="1" y="1" z="0"/></waypoints>', 3, "2.x format"),
        ("</waypoints>", '</waypoints><weather wetness="9"/>', 3, "only inside <weathers>"),
        ("</route>", "</route><scenario/>", 10, "outside any <route>"),
    ],
)
def test_a_slip_is_refused_with_its_line(town, tmp_path, old, new, line, cause):
    with pytest.raises(InputError, match=rf"line {line}[,:].*{cause}|{cause}.*\(line {line}\)"):
        checked(town, tmp_path, SOUND.replace(old, new))


def test_blank_lines_before_the_declaration_are_counted(town, tmp_path):
    with pytest.raises(InputError, match="line 10,"):
        checked(town, tmp_path, '\n\n<?xml version="1.0"?>\n' + SOUND.replace('"30"', '"x"'))


def test_what_the_official_tools_accept_is_accepted(town, tmp_path):
    forked = SOUND.replace("<distance", '<walkers count="3"/><direction value="right"/><distance')
    nested = """<routes><route id="0" town="TownPilot"><weather id="Wet" wetness="7">
        <waypoint x="215" y="-275" z="0"/><waypoint x="215" y="-345" z="0"/>
        </weather></route></routes>"""
    for text in (forked.replace("</scenario>", "</scenario>s"), nested):
        (traced,) = checked(town, tmp_path, text)
        assert traced.along_m[-1] == pytest.approx(69, abs=1.5)


def test_eval_refuses_a_slip_before_it_drives(tmp_path):
    (tmp_path / "r.xml").write_text(SOUND.replace('"30"', '"300"'))
    done = carla_pilot("eval", "--agent=expert", "--routes=r.xml", "--out=run", cwd=tmp_path)
    assert (done.returncode, "line 7" in done.stderr) == (2, True)
    assert not (tmp_path / "run").exists()


@needs_shared
def test_a_lane_change_needs_a_broken_line_only_somewhere_in_its_section():
    route = Route("0", "Town06", [(75, -19.7, 0), (35, -23.1, 0)])
    assert trace(shared_map("Town06"), route).along_m[-1] == pytest.approx(40, abs=4)


@pytest.mark.skipif(not os.environ.get("CARLA_ROOT"), reason="needs CARLA's `agents` package")
def test_routes_are_traced_as_carlas_planner_traces_them(town, monkeypatch):
    monkeypatch.setattr(
        sys, "path", [*sys.path, str(Path(os.environ["CARLA_ROOT"], "PythonAPI/carla"))]
    )
    from agents.navigation.global_route_planner import GlobalRoutePlanner

    planner, rng = GlobalRoutePlanner(town.map, 1.0), random.Random(0)
    places_m = sorted(map(place_of, town.map.generate_waypoints(7.0)))
    for _ in range(40):
        keypoints_m = rng.sample(places_m, 3)
        legs = pairwise(carla.Location(*point) for point in keypoints_m)
        theirs_m = [place_of(point) for leg in legs for point, _ in planner.trace_route(*leg)]
        ours_m = trace(town.map, Route("0", town.name, keypoints_m)).points_m
        np.testing.assert_allclose(ours_m, theirs_m, atol=0.01)


@needs_shared
@pytest.mark.parametrize("name", ["bench2drive220", "longest6", "longest6_v1"])
def test_a_benchmarks_route_is_known_however_it_is_given(name):
    town = shared_map("Town04")
    routes = [r for r in read_routes(SHARED / f"routes/{name}.xml") if r.town == "Town04"]
    assert len(routes) > 5
    for route in routes:
        points_m = route.keypoints_m
        nudged = [(x + 0.02, y - 0.02, z) for x, y, z in points_m]
        for keypoints_m in (points_m, nudged, points_m[2:]):
            assert repeated_by("Town04", trace(town, Route("x", "Town04", keypoints_m)))
        start = Route("x", "Town04", points_m[: len(points_m) // 3])
        assert route.id not in (repeated_by("Town04", trace(town, start)) or "").split()


@needs_shared
def test_collect_refuses_a_benchmarks_route_and_gather_leaves_it_out(tmp_path):
    (held_out,) = read_routes(SHARED / "routes/longest6.xml", "0")
    free = Route("free", "TownPilot", [(215, -280, 0), (215, -290, 0)])
    write_routes(tmp_path / "r.xml", [free, replace(held_out, id="mine", xml="", scenarios=[])])
    maps = ("--maps", SHARED / "maps")
    done = carla_pilot("collect", "--routes=r.xml", "--out=data", *maps, cwd=tmp_path)
    assert (done.returncode, (tmp_path / "data").exists()) == (2, False)
    assert "Route mine" in done.stderr
    assert "Longest6 route 0" in done.stderr
    carla_pilot("routes", "--gather=r.xml", "--for-training", "--out=kept.xml", *maps, cwd=tmp_path)
    assert [route.town for route in read_routes(tmp_path / "kept.xml")] == ["TownPilot"]
