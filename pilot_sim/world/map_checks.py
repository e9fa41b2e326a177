"""Finds the faults in an OpenDRIVE file on which CARLA's parser would crash, hang or guess."""

import itertools
import math
import sys
from xml.etree.ElementTree import Element

# Far beyond any real map, so that only a broken file is refused.
LONGEST_ROAD_M = 100_000.0
LARGEST_COORDINATE_M = 1e6  # for coordinates, heights and offsets
WIDEST_LANE_M = 1000.0
MOST_TURNING_RAD = 1000.0  # of one curve: far more than the ramp of any car park

ROUNDING_M = 1e-3  # exporters leave distances this far out of order
ANY_SIZE = sys.float_info.max  # for a coefficient, which is judged by the curve that it gives

CURVES = ("line", "arc", "spiral", "poly3", "paramPoly3")
# Valid OpenDRIVE that CARLA's client cannot use, and where to find it.
UNSUPPORTED = {
    "junction[@type='direct']": "a direct junction, whose roads meet with no connecting road",
    "road/lanes/laneSection[@singleSide='true']": "a lane section for a single side (singleSide)",
}
Ids = dict[str, set[int]]


def check_map(root: Element) -> None:
    """Raises ValueError with the first fault."""
    if root.tag != "OpenDRIVE":
        raise ValueError(f"its root is <{root.tag}>, not <OpenDRIVE>")
    for path, feature in UNSUPPORTED.items():
        if root.find(path) is not None:
            raise _unsupported(feature)
    ids: Ids = {"road": set(), "junction": set()}
    for kind, known in ids.items():
        for element in root.iterfind(kind):
            if not element.get("id", "0").strip().lstrip("+-").isdecimal():
                raise _unsupported(f"the {kind} id {element.get('id')!r}, which is not a number")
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
    _check_road_links(roads, ids)
    for road in roads.values():
        _check_lane_links(road, roads)
    for control in root.iterfind("controller/control"):
        if control.get("signalId") not in signals:
            raise ValueError(
                f"a controller has signal {control.get('signalId')}, which does not exist"
            )
    if root.find("road/lanes/laneSection/*/lane[@type='driving']") is None:
        raise ValueError("it has no lane of the type 'driving', the only one that CARLA drives in")


def _unsupported(feature: str) -> ValueError:
    return ValueError(f"CARLA's client cannot use {feature}")


def _check_road(road: Element, ids: Ids, signals: set[str | None]) -> None:
    length_m = _number(road, "length", 0, LONGEST_ROAD_M)
    if _whole(road, "junction") != -1:
        _check_reference(road, "junction", "junction", ids)
    for link in _links(road):
        _whole(link, "elementId")
    for geometry in _from_start(road, "planView/geometry", "s", length_m):
        _check_geometry(geometry)
    for path in ("elevationProfile/elevation", "lanes/laneOffset"):
        _check_cubics(road.findall(path), "s", length_m, LARGEST_COORDINATE_M)
    sections = _from_start(road, "lanes/laneSection", "s", length_m)
    for section, section_m in zip(sections, _spans_m(sections, "s", length_m), strict=True):
        _check_section(section, section_m)
    for reference in road.iterfind("signals/signalReference"):
        if reference.get("id") not in signals:
            raise ValueError(f"it refers to signal {reference.get('id')}, which does not exist")
    for placed in (*road.iterfind("signals/*[@s]"), *road.iterfind("objects/object")):
        _number(placed, "s")
        _number(placed, "t")
        for validity in placed.iterfind("validity"):
            _number(validity, "fromLane", -100, 100)
            _number(validity, "toLane", -100, 100)


def _check_geometry(geometry: Element) -> None:
    length_m = _number(geometry, "length", 0, LONGEST_ROAD_M)
    for name in ("x", "y", "hdg"):
        _number(geometry, name)
    curve = next((child for child in geometry if child.tag in CURVES), None)
    if curve is None:
        raise ValueError(f"a <geometry> is none of {', '.join(CURVES)}")
    if curve.tag == "poly3":
        _check_cubic(curve, length_m, LARGEST_COORDINATE_M)
    elif curve.tag == "paramPoly3":
        for axis in "UV":
            span = length_m if curve.get("pRange") == "arcLength" else 1.0
            _check_cubic(curve, span, LARGEST_COORDINATE_M, axis)
    for name in {"arc": ["curvature"], "spiral": ["curvStart", "curvEnd"]}.get(curve.tag, ()):
        turning_rad = abs(_number(curve, name, -ANY_SIZE, ANY_SIZE)) * length_m
        if turning_rad > MOST_TURNING_RAD:
            raise ValueError(f"<{curve.tag}> turns by {turning_rad:g} rad over its {length_m:g} m")


def _check_cubics(records: list[Element], start: str, length_m: float, limit_m: float) -> None:
    records = sorted(records, key=lambda record: _number(record, start))  # as the parser does
    for record, span_m in zip(records, _spans_m(records, start, length_m), strict=True):
        _check_cubic(record, span_m, limit_m)


def _check_cubic(record: Element, span: float, limit_m: float, axis: str = "") -> None:
    """By its values, since CARLA's own towns have huge coefficients over micrometres."""
    a, b, c, d = (_number(record, name + axis, -ANY_SIZE, ANY_SIZE) for name in "abcd")
    for at in (0.0, span / 3, span * 2 / 3, span):  # four points fix a cubic
        if not abs(value_m := a + at * (b + at * (c + at * d))) <= limit_m:
            raise ValueError(f"<{record.tag}> reaches {value_m:g} m, and may reach {limit_m:g}")


def _spans_m(records: list[Element], start: str, length_m: float) -> list[float]:
    """How far each record holds: until the next one, or the end of their parent."""
    starts_m = [*(_number(record, start) for record in records), length_m]
    return [max(end_m - start_m, 0.0) for start_m, end_m in itertools.pairwise(starts_m)]


def _check_section(section: Element, length_m: float) -> None:
    lane_ids = sorted(_whole(lane, "id") for lane in section.iterfind("*/lane"))
    if 0 not in lane_ids or lane_ids != list(range(lane_ids[0], lane_ids[0] + len(lane_ids))):
        raise ValueError(f"its lanes {lane_ids} are not numbered outwards from a centre lane 0")
    for lane in section.iterfind("*/lane"):
        if not _whole(lane, "id"):
            continue
        if lane.find("width") is None and lane.find("border") is not None:
            raise _unsupported("a lane that has a <border> in place of a <width>")
        widths = _from_start(lane, "width", "sOffset", LONGEST_ROAD_M)
        _check_cubics(widths, "sOffset", length_m, WIDEST_LANE_M)


def _links(road: Element) -> list[Element]:
    return [*road.iterfind("link/predecessor"), *road.iterfind("link/successor")]


def _check_road_links(roads: dict[int, Element], ids: Ids) -> None:
    """A link to nothing is a dead end, as at the edge of a map that was cut from a larger one.

    It is a fault if a neighbour leads to that road, and the road does not lead back.
    """
    for road_id, road in roads.items():
        named = {
            (link.get("elementType", "road"), _whole(link, "elementId")) for link in _links(road)
        }
        for kind, number in sorted(named):
            if number not in ids.get(kind, ()) and _neighbours(road_id, roads) - named:
                raise ValueError(
                    f"road {road_id}: it refers to {kind} {number}, which does not exist"
                )


def _neighbours(road_id: int, roads: dict[int, Element]) -> set[tuple[str, int]]:
    """The roads that link to this one, or their junctions."""
    return {
        ("road", other_id) if junction_id == -1 else ("junction", junction_id)
        for other_id, other in roads.items()
        for junction_id in [_whole(other, "junction")]
        for link in _links(other)
        if link.get("elementType") == "road" and _whole(link, "elementId") == road_id
    }


def _check_lane_links(road: Element, roads: dict[int, Element]) -> None:
    sections = road.findall("lanes/laneSection")
    for end, onward in (
        ("predecessor", [None, *sections[:-1]]),
        ("successor", [*sections[1:], None]),
    ):
        for section, other in zip(sections, onward, strict=True):
            link = road.find(f"link/{end}[@elementType='road']")
            if other is None and link is not None and _whole(link, "elementId") in roads:
                beyond = roads[_whole(link, "elementId")].findall("lanes/laneSection")
                other = beyond[-1 if link.get("contactPoint") == "end" else 0]
            if other is None:
                continue  # a junction, or nothing
            # CARLA follows links only in the direction of travel, and its own maps rely on that.
            side = "right" if (end == "successor") != (road.get("rule") == "LHT") else "left"
            linked = {_whole(lane, "id") for lane in section.iterfind(f"{side}/lane/link/{end}")}
            if absent := linked - {_whole(lane, "id") for lane in other.iterfind("*/lane")}:
                raise ValueError(
                    f"road {road.get('id')}: the {end} lane {min(absent)} does not exist"
                )


def _from_start(parent: Element, path: str, name: str, length_m: float) -> list[Element]:
    """Records that must cover their parent from its start, in order."""
    records = parent.findall(path)
    starts_m = [_number(record, name, -ROUNDING_M, length_m + ROUNDING_M) for record in records]
    goes_back = any(after < before - ROUNDING_M for before, after in itertools.pairwise(starts_m))
    if not records or starts_m[0] > ROUNDING_M or goes_back:
        tag = path.rpartition("/")[2]
        raise ValueError(f"a <{parent.tag}> needs <{tag}> entries in order from {name}=0")
    return records


def _check_reference(element: Element, name: str, kind: str, ids: Ids) -> None:
    if _whole(element, name) not in ids[kind]:
        raise ValueError(f"it refers to {kind} {element.get(name)}, which does not exist")


def _whole(element: Element, name: str) -> int:
    _number(element, name, -(2**31), 2**31 - 1)
    if not element.attrib[name].strip().lstrip("+-").isdecimal():
        raise ValueError(f"<{element.tag}> has {name}={element.get(name)!r}, not a whole number")
    return int(element.attrib[name])


def _number(
    element: Element,
    name: str,
    low: float = -LARGEST_COORDINATE_M,
    high: float = LARGEST_COORDINATE_M,
) -> float:
    try:
        value = float(element.get(name, "nan"))
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        wanted = "a finite number" if high == ANY_SIZE else f"a number from {low:g} to {high:g}"
        raise ValueError(f"<{element.tag}> has {name}={element.get(name)!r}, not {wanted}")
    return value
