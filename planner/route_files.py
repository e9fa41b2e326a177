"""The leaderboard 2.x routes XML."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from planner.errors import InputError

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Scenario:
    kind: str
    trigger_m: Point
    trigger_yaw_deg: float
    parameters: dict[str, dict[str, str]] = field(default_factory=dict)

    def value(self, name: str, default: str) -> str:
        return self.parameters.get(name, {}).get("value", default)


@dataclass(frozen=True)
class Route:
    id: str
    town: str
    keypoints_m: list[Point]
    weathers: list[dict[str, float]] = field(default_factory=list)
    scenarios: list[Scenario] = field(default_factory=list)


def read_routes(path: Path, subset: str = "") -> list[Route]:
    """The file's routes in its own order. `subset` is the leaderboard's, such as `0-4,7`."""
    try:
        elements = list(ElementTree.parse(path).iter("route"))
    except OSError as error:
        raise InputError(f"Cannot read the routes file {path}: {error.strerror}.") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"The routes file {path} is not valid XML: {error}.") from error
    if not elements:
        raise InputError(f"The routes file {path} has no <route>.")
    routes = []
    for number, element in enumerate(elements, start=1):
        try:
            routes.append(_route(element))
        except ValueError as error:
            name = element.get("id", f"number {number}")
            raise InputError(f"{path}, route {name}: {error}.") from error
    ids = [route.id for route in routes]
    if repeated := [route_id for route_id, count in Counter(ids).items() if count > 1]:
        raise InputError(f"{path} has more than one route with the id {repeated[0]}.")
    chosen = _select(ids, subset, path) if subset else set(ids)
    return [route for route in routes if route.id in chosen]


def write_routes(path: Path, routes: Iterable[Route]) -> None:
    def xyz(point: Point) -> dict[str, str]:
        return {axis: f"{value:.2f}" for axis, value in zip("xyz", point, strict=True)}

    root = Element("routes")
    for route in routes:
        element = SubElement(root, "route", id=route.id, town=route.town)
        if route.weathers:  # the official evaluator crashes on an empty list
            weathers = SubElement(element, "weathers")
            for weather in route.weathers:
                SubElement(weathers, "weather", {name: f"{v:g}" for name, v in weather.items()})
        waypoints = SubElement(element, "waypoints")
        for point in route.keypoints_m:
            SubElement(waypoints, "position", xyz(point))
        scenarios = SubElement(element, "scenarios")
        for number, scenario in enumerate(route.scenarios, start=1):
            name, yaw = f"{scenario.kind}_{number}", f"{scenario.trigger_yaw_deg:.1f}"
            entry = SubElement(scenarios, "scenario", name=name, type=scenario.kind)
            SubElement(entry, "trigger_point", xyz(scenario.trigger_m), yaw=yaw)
            for tag, attributes in scenario.parameters.items():
                SubElement(entry, tag, attributes)
    ElementTree.indent(root)
    path.write_bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def _route(element: Element) -> Route:
    keypoints_m = [_point(position) for position in element.iterfind("waypoints/position")]
    if element.find("waypoint") is not None:
        raise ValueError("it is in the leaderboard 1.0 format, and only 2.x is read")
    if len(keypoints_m) < 2:
        raise ValueError("it needs at least two <position> entries in <waypoints>")
    weathers = [
        {name: _number(weather, name) for name in ("route_percentage", *weather.attrib)}
        for weather in element.iterfind("weathers/weather")
    ]
    scenarios = [_scenario(scenario) for scenario in element.iterfind("scenarios/scenario")]
    return Route(_text(element, "id"), _text(element, "town"), keypoints_m, weathers, scenarios)


def _scenario(element: Element) -> Scenario:
    kind, trigger = _text(element, "type"), element.find("trigger_point")
    if trigger is None:
        raise ValueError(f"its {kind} scenario has no <trigger_point>")
    parameters = {child.tag: dict(child.attrib) for child in element if child is not trigger}
    return Scenario(kind, _point(trigger), _number(trigger, "yaw"), parameters)


def _text(element: Element, name: str) -> str:
    if not element.get(name):
        raise ValueError(f"a <{element.tag}> has no {name}")
    return element.attrib[name]


def _number(element: Element, name: str) -> float:
    text = _text(element, name)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"<{element.tag}> has {name}={text!r}, which is not a number")
    return value


def _point(element: Element) -> Point:
    return _number(element, "x"), _number(element, "y"), _number(element, "z")


def _select(ids: list[str], subset: str, path: Path) -> set[str]:
    chosen: set[str] = set()
    for group in (part.strip() for part in subset.split(",")):
        ends = [group] if group in ids else [end.strip() for end in group.split("-", 1)]
        if missing := [end for end in ends if end not in ids]:
            raise InputError(f"{path} has no route with the id {missing[0]!r}.")
        first, last = ids.index(ends[0]), ids.index(ends[-1])
        if last < first:
            raise InputError(f"The range {group} runs backwards: ranges follow the file's order.")
        chosen.update(ids[first : last + 1])
    return chosen
