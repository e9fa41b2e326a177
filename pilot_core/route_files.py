"""The leaderboard's routes XML: both formats are read, and 2.x is written."""

import hashlib
import io
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lxml import etree
from lxml.etree import SubElement
from lxml.etree import _Element as Element

from pilot_core import route_slips
from pilot_core.errors import InputError
from pilot_core.route_slips import SlipError, number_of, text_of

LARGEST_ROUTES_BYTES = 32 * 2**20
OLD_DEFAULT_WEATHER = {"sun_altitude_angle": 70.0, "cloudiness": 30.0}
Point = tuple[float, float, float]


@dataclass(frozen=True)
class Scenario:
    kind: str
    trigger_m: Point
    trigger_yaw_deg: float
    parameters: dict[str, dict[str, str]] = field(default_factory=dict)
    # Where it stands in its file, by the tag of each of its elements, its own included.
    lines: dict[str, int] = field(default_factory=dict, compare=False, repr=False)

    def value(self, name: str, default: str) -> str:
        return self.parameters.get(name, {}).get("value", default)


@dataclass(frozen=True)
class Route:
    id: str
    town: str
    keypoints_m: list[Point]
    weathers: list[dict[str, float]] = field(default_factory=list)
    scenarios: list[Scenario] = field(default_factory=list)
    # As it was read, with what only the official evaluators use. Empty for the 1.0 format.
    xml: str = field(default="", compare=False, repr=False)
    line: int = field(default=0, compare=False, repr=False)  # in its file, if it is from one

    @property
    def is_old(self) -> bool:
        """Whether it was read from the 1.0 format."""
        return bool(self.line) and not self.xml

    def refusal(self, cause: str, line: int | None = None, advice: str = "") -> InputError:
        where = f" (line {line or self.line})" if line or self.line else ""
        return InputError(f"Route {self.id}: {cause}{where}. {advice}".strip())

    @property
    def sha256(self) -> str:
        """Of what there is to drive, whatever its id, its weather and its file's layout."""
        scenarios = [(s.kind, s.trigger_m, s.trigger_yaw_deg, s.parameters) for s in self.scenarios]
        content = self.town, self.keypoints_m, scenarios
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def read_routes(path: Path, subset: str = "") -> list[Route]:
    """The file's routes in its own order. `subset` is the leaderboard's, such as `0-4,7`."""
    root, routes, where = _parse(path), [], ""
    try:
        route_slips.check_file(root)
        for number, element in enumerate(root.iter("route"), start=1):
            where = f", route {element.get('id', f'number {number}')}"
            routes.append(_route(element))
    except SlipError as slip:
        cause = f"{slip}." if str(slip)[-1] != "?" else slip
        raise InputError(f"{path}, line {slip.line}{where}: {cause}") from slip
    if not routes:
        raise InputError(f"The routes file {path} has no <route>.")
    ids = [route.id for route in routes]
    if repeated := [route_id for route_id, count in Counter(ids).items() if count > 1]:
        raise InputError(f"{path} has more than one route with the id {repeated[0]}.")
    chosen = chosen_ids(ids, subset, path) if subset else set(ids)
    return [route for route in routes if route.id in chosen]


def write_routes(path: Path, routes: Iterable[Route]) -> None:
    _write(path, map(_element, routes))


def write_for_evaluator(path: Path, route: Route, number: int) -> None:
    """One route, without what the official evaluators stumble on: they read ids as numbers."""
    element = _element(route)
    element.set("id", route.id if re.fullmatch("[0-9]+", route.id) else str(number))
    if not route.weathers:
        etree.strip_elements(element, "weathers")
    if element.find("scenarios") is None:
        SubElement(element, "scenarios")
    for scenario in element.iter("scenario"):  # agents make folders of these names
        name = scenario.get("name", scenario.attrib["type"])
        scenario.set("name", re.sub(r"[^A-Za-z0-9_-]", "_", name)[:80])
    _write(path, [element])


def _parse(path: Path) -> Element:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_ROUTES_BYTES + 1)
        if len(data) > LARGEST_ROUTES_BYTES:
            raise InputError(
                f"{path} is over the {LARGEST_ROUTES_BYTES >> 20} MiB limit for routes files."
            )
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        tree = etree.parse(io.BytesIO(_with_declaration_first(data)), parser)
    except OSError as error:
        raise InputError(
            f"Cannot read the routes file {path}: {error.strerror or error}."
        ) from error
    except etree.XMLSyntaxError as error:
        raise InputError(f"The routes file {path} is not valid XML: {error.msg}.") from error
    if (declarations := tree.docinfo.internalDTD) is not None and declarations.entities():
        raise InputError(f"The routes file {path} defines XML entities, which are not allowed.")
    return tree.getroot()


def _with_declaration_first(data: bytes) -> bytes:
    """XML allows nothing before it. The blank lines move behind it, so that none is renumbered."""
    return re.sub(rb"\A(\s+)(<\?xml.*?\?>)", rb"\2\1", data, flags=re.S)


def _write(path: Path, elements: Iterable[Element]) -> None:
    root = etree.Element("routes")
    root.extend(list(elements))
    etree.indent(root)
    path.write_bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def _element(route: Route) -> Element:
    def xyz(point: Point) -> dict[str, str]:
        return {axis: f"{value:.2f}" for axis, value in zip("xyz", point, strict=True)}

    if route.xml:
        element = etree.fromstring(route.xml)
        element.set("id", route.id)
        element.set("town", route.town)
        return element
    element = etree.Element("route", id=route.id, town=route.town)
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
        SubElement(entry, "trigger_point", xyz(scenario.trigger_m) | {"yaw": yaw})
        for tag, attributes in scenario.parameters.items():
            SubElement(entry, tag, attributes)
    return element


def _route(element: Element) -> Route:
    name, town = text_of(element, "id"), text_of(element, "town")
    # As the official parsers do, it finds these at any depth. TCP's files rely on that.
    is_old = element.find(".//waypoint") is not None
    (route_slips.check_old_route if is_old else route_slips.check_route)(element)
    keypoints_m = list(map(_point, element.iter("waypoint" if is_old else "position")))
    if len(keypoints_m) < 2:
        raise SlipError(
            element, "it needs at least two <position> in <waypoints>, or two <waypoint>"
        )
    line = element.sourceline or 0
    if is_old:
        weather = element.find("weather")
        numbers = OLD_DEFAULT_WEATHER if weather is None else _numbers(weather)
        return Route(name, town, keypoints_m, [{"route_percentage": 0.0} | numbers], line=line)
    weathers = [
        {"route_percentage": number_of(weather, "route_percentage")} | _numbers(weather)
        for weather in element.iter("weather")
    ]
    scenarios = [_scenario(scenario) for scenario in element.iter("scenario")]
    xml = etree.tostring(element, encoding="unicode", with_tail=False)
    return Route(name, town, keypoints_m, weathers, scenarios, xml, line)


def _numbers(weather: Element) -> dict[str, float]:
    return {name: number_of(weather, name) for name in weather.attrib if name != "id"}


def _scenario(element: Element) -> Scenario:
    kind, trigger = text_of(element, "type"), element.find("trigger_point")
    if trigger is None:
        raise SlipError(element, f"its {kind} scenario has no <trigger_point>")
    parameters = {str(child.tag): dict(child.items()) for child in element if child is not trigger}
    lines = {str(part.tag): part.sourceline or 0 for part in (*reversed(element), element)}
    return Scenario(kind, _point(trigger), number_of(trigger, "yaw"), parameters, lines)


def _point(element: Element) -> Point:
    return number_of(element, "x"), number_of(element, "y"), number_of(element, "z")


def chosen_ids(ids: list[str], subset: str, path: Path) -> set[str]:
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
