"""Rewrites valid OpenDRIVE that CARLA's parser gets wrong into an equal form that it reads."""

import itertools
import math
from xml.etree.ElementTree import Element

from pilot_sim.world.map_checks import CURVES

SAME_CURVATURE = 1e-6  # relative; exporters leave rounding in the ends of a constant spiral
# The parser finds an arc's points from its centre in float32, which is over 6 cm out beyond this.
LARGEST_RADIUS_M = 1e6
ZERO_CUBIC = dict.fromkeys("sabcd", "0")  # a record's attributes: its start, and four coefficients


def drop_namespace(root: Element) -> None:
    """OpenDRIVE 1.8 files declare one, which CARLA's parser does not notice."""
    if root.tag.startswith("{"):
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]


def repair_map(root: Element) -> bool:
    """Says whether anything changed. The map must have passed `check_map`."""
    changes = [_separate_junction_ids(root)]
    for road in root.iterfind("road"):
        changes += map(_simplify_curve, road.iterfind("planView/geometry"))
        changes.append(_start_at_zero(road.find("lanes"), "laneOffset"))
        changes.append(_start_at_zero(road.find("elevationProfile"), "elevation"))
    return any(changes)


def _simplify_curve(geometry: Element) -> bool:
    """The parser divides by a spiral's change of curvature, and by an arc's curvature."""
    curve = next(child for child in geometry if child.tag in CURVES)
    tag, attributes = curve.tag, curve.attrib
    if tag == "spiral":
        start, end = float(attributes["curvStart"]), float(attributes["curvEnd"])
        if math.isclose(start, end, rel_tol=SAME_CURVATURE) or not float(geometry.attrib["length"]):
            tag, attributes = "arc", {"curvature": repr(start)}
    if tag == "arc" and abs(float(attributes["curvature"])) < 1 / LARGEST_RADIUS_M:
        tag, attributes = "line", {}
    if tag == curve.tag and curve is geometry[0]:  # it looks only at the first child
        return False
    geometry[:] = [Element(tag, attributes)]
    return True


def _start_at_zero(parent: Element | None, tag: str) -> bool:
    """Before its first record the value is 0, but the parser crashes there."""
    if parent is None or not (records := parent.findall(tag)):
        return False
    if min(float(record.attrib["s"]) for record in records) <= 0:
        return False
    parent.insert(0, Element(tag, ZERO_CUBIC))
    return True


def _separate_junction_ids(root: Element) -> bool:
    """The parser takes a link to a junction for one to the road that has the same id."""
    roads, junctions = (
        {int(element.attrib["id"]) for element in root.iterfind(kind)}
        for kind in ("road", "junction")
    )
    unused = (n for n in itertools.count(1) if n not in roads and n not in junctions)
    new_ids = dict(zip(sorted(roads & junctions), unused, strict=False))
    for path, name in (
        ("junction", "id"),
        ("road", "junction"),
        ("road/link/*[@elementType='junction']", "elementId"),
    ):
        for element in root.iterfind(path):
            if (old_id := int(element.attrib[name])) in new_ids:
                element.set(name, str(new_ids[old_id]))
    return bool(new_ids)
