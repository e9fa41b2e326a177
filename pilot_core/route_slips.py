"""Finds the slips in a route's XML that an evaluator passes over, to drive another route.

What it does not know it lets be, since forks add elements and parameters of their own.
"""

import difflib
import math
from collections.abc import Collection

from lxml.etree import _Element as Element

LIKENESS = 0.8  # of a misspelt name: about one wrong letter in five
# Each element that an evaluator reads, and the one that it must be inside.
WRAPPERS = {"position": "waypoints", "weather": "weathers", "scenario": "scenarios"}
# scenario_runner's parameters, and the attributes that it reads as numbers.
NUMBERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("distance", "flow_distance", "offset", "crossing_angle"), ("value",)),
    **dict.fromkeys(("front_vehicle_distance", "behind_vehicle_distance"), ("value",)),
    **dict.fromkeys(("speed", "flow_speed", "bicycle_speed", "bicycle_drive_distance"), ("value",)),
    **dict.fromkeys(("frequency", "source_dist_interval"), ("from", "to")),
    **dict.fromkeys(("start_actor_flow", "end_actor_flow", "other_actor_location"), tuple("xyz")),
}
TEXTS = ("direction", "blocker_model")
DIRECTIONS = ("left", "right", "opposite")
PARAMETERS = (*NUMBERS, *TEXTS)


class SlipError(ValueError):
    def __init__(self, element: Element, cause: str) -> None:
        super().__init__(cause)
        self.line = element.sourceline


def text_of(element: Element, name: str) -> str:
    if not (text := element.get(name, "").strip()):
        raise SlipError(element, f"a <{element.tag!s}> has no {name}")
    return text


def number_of(element: Element, name: str) -> float:
    text = text_of(element, name)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise SlipError(element, f"<{element.tag!s}> has {name}={text!r}, which is not a number")
    return value


def check_file(root: Element) -> None:
    for child in root:
        _refuse_likeness(child, str(child.tag), ["route"])
    for part in root.iter(*WRAPPERS, "waypoint"):
        if next(part.iterancestors("route"), None) is None:
            raise SlipError(part, f"a <{part.tag!s}> lies outside any <route>")


def check_old_route(route: Element) -> None:
    for part in route.iterdescendants():
        if part.tag in ("position", "scenario"):
            raise SlipError(
                part, f"<{part.tag!s}> is of the 2.x format, and the route's <waypoint> of 1.0"
            )
        if part.tag != "waypoints":
            _refuse_likeness(part, str(part.tag), ["waypoint", "weather"])


def check_route(route: Element) -> None:
    for child in route:
        if child.tag not in WRAPPERS:
            _refuse_likeness(child, str(child.tag), WRAPPERS.values())
    for tag, wrapper in WRAPPERS.items():
        if len(wrappers := route.findall(wrapper)) > 1:
            raise SlipError(wrappers[1], f"only the first <{wrapper}> of a route is read")
        for part in route.iter(tag):
            if not wrappers or wrappers[0] not in part.iterancestors():
                raise SlipError(part, f"a <{tag}> is read only inside <{wrapper}>")
        for child in wrappers[0] if wrappers else ():
            _refuse_likeness(child, str(child.tag), [tag])
    for scenario in route.iter("scenario"):
        _check_scenario(scenario)


def _check_scenario(scenario: Element) -> None:
    if given := [name for name in scenario.attrib if name in PARAMETERS]:
        raise SlipError(scenario, f'{given[0]} must be an element, as in <{given[0]} value="...">')
    for child in scenario:
        tag = str(child.tag)
        _refuse_likeness(
            child, tag, (*PARAMETERS, "trigger_point", "traffic_direction", "other_actor")
        )
        if tag not in PARAMETERS:
            continue
        if child is not scenario.find(tag):
            raise SlipError(child, f"the scenario has <{tag}> twice")
        # These types take a single number for it.
        is_single = tag == "frequency" and scenario.get("type", "").startswith("HazardAtSideLane")
        for name in ("value",) if is_single else NUMBERS.get(tag, ("value",)):
            if name not in child.attrib and (text := (child.text or "").strip()):
                raise SlipError(child, f'text is not read, so write <{tag} {name}="{text}"/>')
            (text_of if tag in TEXTS else number_of)(child, name)
        if tag == "direction":
            _refuse_likeness(child, child.attrib["value"], DIRECTIONS)


def _refuse_likeness(element: Element, name: str, known: Collection[str]) -> None:
    if name not in known and (meant := difflib.get_close_matches(name.lower(), known, 1, LIKENESS)):
        raise SlipError(element, f"{name!r} is not read. Did you mean {meant[0]!r}?")
