"""Finds the faults in an OpenDRIVE file on which CARLA's parser would crash, hang or guess."""

import math
from xml.etree.ElementTree import Element

LONGEST_ROAD_M, FARTHEST_M, WIDEST_LANE_M, TIGHTEST_CURVATURE = 100_000.0, 1e6, 1000.0, 1000.0
CURVES = {
    "line": (),
    "arc": ("curvature",),
    "spiral": ("curvStart", "curvEnd"),
    "poly3": ("a", "b", "c", "d"),
    "paramPoly3": ("aU", "bU", "cU", "dU", "aV", "bV", "cV", "dV"),
}
Ids = dict[str, set[int]]


def check_map(root: Element) -> None:
    """Raises ValueError with the first fault."""
    if root.tag != "OpenDRIVE":
        raise ValueError(f"its root is <{root.tag}>, not <OpenDRIVE>")
    ids: Ids = {"road": set(), "junction": set()}
    for kind, known in ids.items():
        for element in root.iterfind(kind):
            if (number := _whole(element, "id")) in known:
                raise ValueError(f"more than one {kind} has the id {number}")
            known.add(number)
    signals = {signal.get("id") for signal in root.iterfind("road/signals/signal")}
    for element in (*root.iterfind("road"), *root.iterfind("junction")):
        try:
            if element.tag == "road":
                _check_road(element, ids, signals)
            else:
                for connection in element.iterfind("connection"):
                    _check_reference(connection, "connectingRoad", "road", ids)
        except ValueError as error:
            raise ValueError(f"{element.tag} {element.get('id')}: {error}") from None
    roads = {_whole(road, "id"): road for road in root.iterfind("road")}
    for road in roads.values():
        _check_lane_links(road, roads)
    for control in root.iterfind("controller/control"):
        if control.get("signalId") not in signals:
            raise ValueError(
                f"a controller has signal {control.get('signalId')}, which does not exist"
            )
    if root.find("road/lanes/laneSection/*/lane[@type='driving']") is None:
        raise ValueError("it has no driving lane")


def _check_road(road: Element, ids: Ids, signals: set[str | None]) -> None:
    length_m = _number(road, "length", 0, LONGEST_ROAD_M)
    if _whole(road, "junction") != -1:
        _check_reference(road, "junction", "junction", ids)
    for link in (*road.iterfind("link/predecessor"), *road.iterfind("link/successor")):
        _check_reference(link, "elementId", link.get("elementType", "road"), ids)
    for geometry in _from_start(road, "planView/geometry", "s", length_m):
        _number(geometry, "length", 0, LONGEST_ROAD_M)
        for name in ("x", "y", "hdg"):
            _number(geometry, name)
        if not len(geometry) or geometry[0].tag not in CURVES:
            raise ValueError(f"a <geometry> is none of {', '.join(CURVES)}")
        for name in CURVES[geometry[0].tag]:
            limit = TIGHTEST_CURVATURE if name.startswith("curv") else FARTHEST_M
            if not _number(geometry[0], name, -limit, limit) and name == "curvature":
                raise ValueError("an <arc> has no curvature")
    for cubic in (*road.iterfind("elevationProfile/*"), *road.iterfind("lanes/laneOffset")):
        for name in "sabcd" if cubic.tag in ("elevation", "laneOffset") else ():
            _number(cubic, name)
    if road.find("lanes/laneOffset") is not None:
        _from_start(road, "lanes/laneOffset", "s", LONGEST_ROAD_M)
    for section in _from_start(road, "lanes/laneSection", "s", length_m):
        _check_section(section)
    for reference in road.iterfind("signals/signalReference"):
        if reference.get("id") not in signals:
            raise ValueError(f"it refers to signal {reference.get('id')}, which does not exist")
    for placed in (*road.iterfind("signals/*[@s]"), *road.iterfind("objects/object")):
        _number(placed, "s")
        _number(placed, "t")
        for validity in placed.iterfind("validity"):
            _number(validity, "fromLane", -100, 100)
            _number(validity, "toLane", -100, 100)


def _check_section(section: Element) -> None:
    lane_ids = sorted(_whole(lane, "id") for lane in section.iterfind("*/lane"))
    if 0 not in lane_ids or lane_ids != list(range(lane_ids[0], lane_ids[0] + len(lane_ids))):
        raise ValueError(f"its lanes {lane_ids} are not numbered outwards from a centre lane 0")
    for lane in section.iterfind("*/lane"):
        if _whole(lane, "id"):
            for width in _from_start(lane, "width", "sOffset", LONGEST_ROAD_M):
                _number(width, "a", -WIDEST_LANE_M, WIDEST_LANE_M)
                for name in "bcd":
                    _number(width, name)


def _check_lane_links(road: Element, roads: dict[int, Element]) -> None:
    sections = road.findall("lanes/laneSection")
    for end, onward in (
        ("predecessor", [None, *sections[:-1]]),
        ("successor", [*sections[1:], None]),
    ):
        for section, other in zip(sections, onward, strict=True):
            link = road.find(f"link/{end}[@elementType='road']")
            if other is None and link is not None:
                beyond = roads[_whole(link, "elementId")].findall("lanes/laneSection")
                other = beyond[-1 if link.get("contactPoint") == "end" else 0]
            if other is None:
                continue  # a junction, or nothing
            # CARLA follows links only in the direction of travel, and its own maps rely on that.
            side = "right" if end == "successor" else "left"
            linked = {_whole(lane, "id") for lane in section.iterfind(f"{side}/lane/link/{end}")}
            if absent := linked - {_whole(lane, "id") for lane in other.iterfind("*/lane")}:
                raise ValueError(
                    f"road {road.get('id')}: the {end} lane {min(absent)} does not exist"
                )


def _from_start(parent: Element, path: str, name: str, length_m: float) -> list[Element]:
    """Records that must cover their parent from its start, in order."""
    records = parent.findall(path)
    starts_m = [_number(record, name, -1e-3, length_m + 1e-3) for record in records]
    if not records or starts_m[0] > 1e-3 or starts_m != sorted(starts_m):
        tag = path.rpartition("/")[2]
        raise ValueError(f"a <{parent.tag}> needs <{tag}> entries in order from {name}=0")
    return records


def _check_reference(element: Element, name: str, kind: str, ids: Ids) -> None:
    if _whole(element, name) not in ids.get(kind, ()):
        raise ValueError(f"it refers to {kind} {element.get(name)}, which does not exist")


def _whole(element: Element, name: str) -> int:
    _number(element, name, -(2**31), 2**31 - 1)
    if not element.attrib[name].strip().lstrip("+-").isdecimal():
        raise ValueError(f"<{element.tag}> has {name}={element.get(name)!r}, not a whole number")
    return int(element.attrib[name])


def _number(
    element: Element, name: str, low: float = -FARTHEST_M, high: float = FARTHEST_M
) -> float:
    try:
        value = float(element.get(name, "nan"))
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise ValueError(
            f"<{element.tag}> has {name}={element.get(name)!r}, "
            f"not a number from {low:g} to {high:g}"
        )
    return value
