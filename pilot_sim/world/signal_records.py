"""What a map's XML says about its signals, and the client's map does not tell."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from pilot_sim.world.hash_order import hash_order

# The OpenDRIVE types that CARLA takes for a traffic light
LIGHT_TYPES = {"1000001", "1000002", *map(str, range(1000007, 1000021)), "F", "W", "A"}
PAINTED_STOP_NAME = "Stencil_STOP"  # what CARLA's maps call the word STOP on a lane

Phases = list[list[str]]  # the ids of the lights that take each turn at one junction
# A word's id, its road, and its metres along that road and to the left of the road's centre lane
PaintedWord = tuple[str, int, float, float]


class SignalRecords(NamedTuple):
    junctions: list[Phases]  # with their turns in the file's order
    spawn_order: list[str]  # every light that CARLA makes an actor of
    painted_stops: list[PaintedWord]


def read_signal_records(xml: Element) -> SignalRecords:
    is_in_junction = {
        signal.get("id", ""): road.get("junction", "-1") != "-1"
        for road in xml.iterfind("road")
        for signal in road.iterfind("signals/signal")
        if signal.get("type") in LIGHT_TYPES
    }
    controlled = {
        controller.get("id", ""): sorted(
            {control.get("signalId", "") for control in controller} & is_in_junction.keys()
        )
        for controller in xml.iterfind("controller")
    }
    with_controller = [light for name in hash_order(controlled) for light in controlled[name]]
    # CARLA leaves out a light that has no controller, if its road is part of a junction.
    by_the_road = [light for light, is_inside in is_in_junction.items() if not is_inside]
    spawn_order = hash_order(with_controller + by_the_road)
    return SignalRecords(_junction_phases(xml, controlled), spawn_order, _painted_stops(xml))


def _junction_phases(xml: Element, controlled: dict[str, list[str]]) -> list[Phases]:
    """A light that several controllers name obeys the one whose id sorts first, as in CARLA."""
    junctions = [
        [controller.get("id", "") for controller in junction.iterfind("controller")]
        for junction in xml.iterfind("junction")
    ]
    names = sorted({name for junction in junctions for name in junction}, reverse=True)
    owners = {light: name for name in names for light in controlled.get(name, [])}
    owned = {name: [n for n in controlled.get(name, []) if owners[n] == name] for name in names}
    # Popped, because a controller that two junctions name belongs to only one.
    phases = ([lights for name in j if (lights := owned.pop(name, []))] for j in junctions)
    return list(filter(None, phases))


def _painted_stops(xml: Element) -> list[PaintedWord]:
    stops = []
    for road in xml.iterfind("road"):
        for word in road.iterfind(f"objects/object[@name='{PAINTED_STOP_NAME}']"):
            along_m = float(word.get("s", 0))
            left_m = float(word.get("t", 0)) - _lane_offset_m(road, along_m)
            stops.append((word.get("id", ""), int(road.attrib["id"]), along_m, left_m))
    return stops


def _lane_offset_m(road: Element, along_m: float) -> float:
    for cubic in reversed(road.findall("lanes/laneOffset")):
        if (past_m := along_m - float(cubic.get("s", 0))) >= 0:
            return sum(float(cubic.get(c, 0)) * past_m**power for power, c in enumerate("abcd"))
    return 0.0
