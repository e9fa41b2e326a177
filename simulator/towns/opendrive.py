"""Writes roads of lines and arcs as OpenDRIVE.

Positions here are complex numbers in OpenDRIVE's right-handed plane, whose y is CARLA's -y.
"""

import cmath
import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

Piece = tuple[float, float]  # length in metres, curvature in 1/m (positive turns left)


@dataclass(frozen=True)
class CrossSection:
    lane_m: float
    shoulder_m: float
    sidewalk_m: float
    centre_mark: str
    edge_mark: str


def child(parent: Element, tag: str, **attributes: object) -> Element:
    text = {k: f"{v:.10g}" if isinstance(v, float) else str(v) for k, v in attributes.items()}
    return SubElement(parent, tag, text)


def new_map(name: str) -> Element:
    root = Element("OpenDRIVE")
    header = child(root, "header", revMajor=1, revMinor=4, name=name, vendor="carla-pilot")
    child(header, "geoReference").text = "+proj=tmerc +lat_0=0 +lon_0=0 +datum=WGS84 +units=m"
    return root


def fillet(start: complex, heading: complex, end: complex, end_heading: complex) -> list[Piece]:
    """Join two poses that are in line or at a right angle."""
    offset, turn = (end - start) / heading, round((end_heading / heading).imag)
    if turn == 0:
        return [(offset.real, 0.0)]
    radius_m = min(offset.real, abs(offset.imag))
    pieces = [
        (offset.real - radius_m, 0.0),
        (radius_m * math.pi / 2, turn / radius_m),
        (abs(offset.imag) - radius_m, 0.0),
    ]
    return [piece for piece in pieces if piece[0] > 1e-6]


def bulge(chord_m: float, angle_rad: float, straight_m: float) -> list[Piece]:
    """A road that swings out by an angle and rejoins its line, with a straight at each end."""
    radius_m = (chord_m - 2 * straight_m) / (4 * math.sin(angle_rad))
    arc_m, curvature = radius_m * angle_rad, 1 / radius_m
    arcs = [(arc_m, curvature), (2 * arc_m, -curvature), (arc_m, curvature)]
    return [(straight_m, 0.0), *arcs, (straight_m, 0.0)]


def add_road(
    root: Element, start: complex, heading: complex, pieces: list[Piece], junction_id: int = -1
) -> Element:
    road_id = len(root.findall("road"))
    length_m = sum(length for length, _ in pieces)
    road = child(root, "road", name="", length=length_m, id=road_id, junction=junction_id)
    child(road, "link")
    child(child(road, "type", s=0, type="town"), "speed", max=30, unit="km/h")
    plan, s_m = child(road, "planView"), 0.0
    for length, curvature in pieces:
        place = {"x": start.real, "y": start.imag, "hdg": cmath.phase(heading)}
        geometry = child(plan, "geometry", s=s_m, length=length, **place)
        if curvature:
            child(geometry, "arc", curvature=curvature)
            turned = heading * cmath.exp(1j * curvature * length)
            start, heading = start + (turned - heading) / (1j * curvature), turned
        else:
            child(geometry, "line")
            start += heading * length
        s_m += length
    child(child(road, "elevationProfile"), "elevation", s=0, a=0, b=0, c=0, d=0)
    return road


def add_lanes(
    road: Element, section: CrossSection, driving_lanes: int, *, two_way: bool, sidewalk: bool
) -> None:
    """One-way roads are junction paths, which carry no paint."""
    lanes = child(road, "lanes")
    child(lanes, "laneOffset", s=0, a=0, b=0, c=0, d=0)
    holder = child(lanes, "laneSection", s=0)
    inner = [("driving", section.lane_m, "broken")] * (driving_lanes - 1)
    layout = [*inner, ("driving", section.lane_m, section.edge_mark if two_way else "none")]
    if sidewalk:
        layout += [("shoulder", section.shoulder_m, "curb")]
        layout += [("sidewalk", section.sidewalk_m, "none")]

    def add_side(name: str, sign: int) -> None:
        side = child(holder, name)
        for number, (kind, width_m, mark) in list(enumerate(layout, start=1))[::-sign]:
            lane = child(side, "lane", id=sign * number, type=kind, level="false")
            child(lane, "link")
            child(lane, "width", sOffset=0, a=width_m, b=0, c=0, d=0)
            _add_mark(lane, mark, "white", "both" if mark == "broken" else "none")

    if two_way:
        add_side("left", 1)
    centre = child(child(holder, "center"), "lane", id=0, type="none", level="false")
    _add_mark(centre, section.centre_mark if two_way else "none", "yellow", "none")
    add_side("right", -1)
    child(road, "signals")


def _add_mark(lane: Element, kind: str, colour: str, change: str) -> None:
    child(lane, "roadMark", sOffset=0, type=kind, color=colour, width=0.125, laneChange=change)


def link_road(road: Element, at_end: bool, **target: object) -> None:
    child(road.findall("link")[0], "successor" if at_end else "predecessor", **target)


def link_lane(road: Element, at_end: bool, lane_id: int, other_lane_id: int) -> None:
    link = road.findall(f".//lane[@id='{lane_id}']/link")[0]
    child(link, "successor" if at_end else "predecessor", id=other_lane_id)
