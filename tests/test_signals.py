"""Lights and signs, against what CARLA's source and published runs on it show."""

import math
from functools import cache
from xml.etree import ElementTree

import pytest

from pilot_sim.towns import DEFAULT_TOWN, Towns
from pilot_sim.world.signal_placement import build_signals
from pilot_sim.world.signals import Colour, PaintedStop, TrafficLight
from pilot_sim.world.town import Town


@cache
def carla_town(name):
    return Town(Towns().file(name))


def lights_of(town):
    return {s.opendrive_id: s for s in build_signals(town) if isinstance(s, TrafficLight)}


def stops_of(town):
    return [s for s in build_signals(town) if s.blueprint.type_id == "traffic.stop"]


def first_green_s(light):
    light.group.reset()
    for tick in range(2000):
        if light.colour == Colour.GREEN:
            return tick * 0.05
        light.group.advance(0.05)
    return math.inf


def edited_town(folder, edit):
    xml = ElementTree.parse(Towns().file(DEFAULT_TOWN))
    edit(xml.getroot())
    xml.write(folder / "Edited.xodr")
    return Town(folder / "Edited.xodr")


@pytest.mark.parametrize(
    ("town", "light", "green_s"),
    [
        # From a recording that ships with scenario_runner
        ("Town01", "360", 0),
        ("Town01", "361", 15),
        ("Town01", "395", 0),
        ("Town01", "381", 15),
        # From PDM-Lite's game times on routes 28048, 24784, 27529, 27494, 25975 and 28154
        ("Town02", "461", 30),
        ("Town02", "476", 0),
        ("Town04", "1613", 15),
        ("Town04", "1632", 0),
        ("Town07", "979", 45),
        ("Town10HD", "954", 15),
    ],
)
def test_a_light_first_turns_green_when_it_does_in_carla(town, light, green_s):
    assert first_green_s(lights_of(carla_town(town))[light]) == pytest.approx(green_s, abs=0.5)


def test_a_large_towns_lights_have_carlas_order_and_its_stops_are_all_signs():
    town = Town(Towns().file("Town12"))
    # Published infractions give two of these lights the actor ids 1473 and 1584.
    order = town.signal_records.spawn_order
    assert order.index("21476") - order.index("21380") == 1584 - 1473
    # PDM-Lite ends routes 10857, 14842, 14909 and 3144 after 16, 22, 37 and 52 s.
    lights = lights_of(town)
    greens_s = [first_green_s(lights[name]) for name in ("20560", "20858", "21464", "21380")]
    assert greens_s == pytest.approx([0, 15, 30, 45], abs=0.5)
    assert {stop.has_pole for stop in stops_of(town)} == {True}


def test_crossing_roads_are_never_green_together_though_the_map_joins_them():
    lights = lights_of(carla_town("Town07"))
    assert 14 < abs(first_green_s(lights["1024"]) - first_green_s(lights["1025"])) < math.inf


def test_a_light_in_a_junction_with_no_controller_is_left_out():
    assert len(lights_of(carla_town("Town10HD"))) == 15  # of the map's 17


def test_a_light_by_the_road_with_no_controller_stays_red_for_ten_seconds(tmp_path):
    def remove_controllers(root):
        for parent in (root, *root.iterfind("junction")):
            for controller in parent.findall("controller"):
                parent.remove(controller)

    lights = lights_of(edited_town(tmp_path, remove_controllers)).values()
    assert {(len(light.group.lights), light.durations_s[Colour.RED]) for light in lights} == {
        (1, 10)
    }


@pytest.mark.parametrize(
    ("town", "x", "y"),
    [
        ("Town03", -145.577, 76.551),
        ("Town03", 215.058, 9.795),
        ("Town03", -85.056, -149.771),
        ("Town05", -174.338, -91.53),
        ("Town05", -184.686, -75.602),
        ("Town04", 198.99, -180.398),
        ("Town04", 201.953, -163.357),
        ("Town04", 212.053, -172.837),
        ("Town04", 245.631, -246.074),
        ("Town04", 255.345, -258.509),
        ("Town04", 258.716, -237.08),
        ("Town04", 267.718, -249.81),
        ("Town06", 527.13, 60.52),
    ],
)
def test_a_stop_stands_where_a_run_on_carla_was_charged_for_one(town, x, y):
    assert min(math.hypot(s.pose.x - x, s.pose.y - y) for s in stops_of(carla_town(town))) < 2.5


def test_a_word_painted_beside_a_sign_is_not_a_second_stop():
    assert [type(stop) is PaintedStop for stop in stops_of(carla_town("Town10HD"))] == [False] * 3


def test_a_word_painted_at_a_light_is_no_stop():
    assert (
        min(math.hypot(s.pose.x - 16, s.pose.y - 131) for s in stops_of(carla_town("Town03"))) > 20
    )


def test_a_painted_word_is_no_stop_where_the_server_makes_signals_from_the_map(tmp_path, town):
    def paint(root):
        objects = root.find("road[@junction='-1']/objects")
        ElementTree.SubElement(objects, "object", id="9999", name="Stencil_STOP", s="5", t="-1.7")

    painted = edited_town(tmp_path, paint)
    assert len(stops_of(painted)) == len(stops_of(town))
    painted.name = "Town04"
    assert len(stops_of(painted)) == len(stops_of(town)) + 1
