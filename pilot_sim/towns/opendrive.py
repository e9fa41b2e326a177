"""Writes roads of lines and arcs as OpenDRIVE.

Positions here are complex numbers in OpenDRIVE's right-handed plane, whose y is CARLA's -y.
"""

import cmath
import itertools
import math
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

Piece = tuple[float, float]  # length in metres, curvature in 1/m (positive turns left)
Lane = tuple[str, float, str]  # type, width in metres, and the mark along its outer edge


@dataclass(frozen=True)
class CrossSection:
    lane_m: float
    verge_m: float  # for parking or cycling; 0 for none
    shoulder_m: float
    sidewalk_m: float
    centre_mark: str
    edge_mark: str

    def lanes(self, driving: int, verge: str, painted: bool = True) -> list[Lane]:
        """From the centre line out to the sidewalk."""
        inner = [("driving", self.lane_m, "broken")] * (driving - 1)
        lanes = [*inner, ("driving", self.lane_m, self.edge_mark if painted else "none")]
        lanes += [(verge, self.verge_m, "none")] if self.verge_m else []
        return [
            *lanes,
            ("shoulder", self.shoulder_m, "curb"),
            ("sidewalk", self.sidewalk_m, "none"),
        ]

    def kerb_m(self, driving: int) -> float:
        return driving * self.lane_m + self.verge_m + self.shoulder_m


@dataclass(frozen=True)
class Arm:
    """One end of a road, seen from what it meets."""

    road: Element
    at_end: bool
    point: complex
    inward: complex
    lanes: int  # for driving, each way

    @property
    def length_m(self) -> float:
        return float(self.road.attrib["length"])

    @property
    def link(self) -> dict[str, object]:
        contact = "end" if self.at_end else "start"
        return {"elementType": "road", "elementId": self.road.get("id"), "contactPoint": contact}

    def arriving_lane(self, number: int) -> int:
        return -number if self.at_end else number

    def station_m(self, from_here_m: float) -> float:
        return self.length_m - from_here_m if self.at_end else from_here_m


class Map:
    def __init__(self, name: str) -> None:
        self.root = Element("OpenDRIVE")
        header = child(self.root, "header", revMajor=1, revMinor=4, name=name, vendor="carla-pilot")
        child(header, "geoReference").text = "+proj=tmerc +lat_0=0 +lon_0=0 +datum=WGS84 +units=m"
        self.ids = itertools.count()

    def text(self) -> str:
        order = ["header", "road", "controller", "junction"]
        self.root[:] = sorted(self.root, key=lambda element: order.index(element.tag))
        ElementTree.indent(self.root, space=" ")
        return ElementTree.tostring(self.root, encoding="unicode", xml_declaration=True) + "\n"

    def add_road(
        self, start: complex, heading: complex, pieces: list[Piece], lanes: int = 1
    ) -> tuple[Arm, Arm]:
        length_m = sum(length for length, _ in pieces)
        road = child(self.root, "road", name="", length=length_m, id=next(self.ids), junction=-1)
        child(road, "link")
        first = Arm(road, False, start, -heading, lanes)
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
        for tag in ("lanes", "objects", "signals"):
            child(road, tag)
        heading = complex(round(heading.real, 9), round(heading.imag, 9))
        return first, Arm(road, True, start, heading, lanes)

    def add_junction(self) -> Element:
        return child(self.root, "junction", id=next(self.ids), name="")

    def add_path(
        self, junction: Element, entry: Arm, leaving: Arm, start: complex, pieces: list[Piece]
    ) -> Element:
        path = self.add_road(start, entry.inward, pieces)[0].road
        path.set("junction", junction.attrib["id"])
        for arm, at_end in ((entry, False), (leaving, True)):
            link_road(path, at_end, **arm.link)
            link_road(arm.road, arm.at_end, elementType="junction", elementId=junction.get("id"))
        return path

    def add_signal(self, arm: Arm, from_here_m: float, right_m: float, **kind: object) -> Element:
        """`right_m` is as the traffic that arrives at the arm sees it."""
        place = {"s": arm.station_m(from_here_m), "t": -right_m if arm.at_end else right_m}
        signals, number = arm.road.findall("signals")[0], next(self.ids)
        common = {"zOffset": 0, "country": "OpenDRIVE", "orientation": "none"}
        return child(signals, "signal", id=number, **place, **common, **kind)

    def add_speed_sign(self, arm: Arm, from_here_m: float, edge_m: float, limit_kmh: int) -> None:
        """For the traffic that leaves the arm."""
        limit = {"subtype": limit_kmh, "value": limit_kmh, "unit": "km/h"}
        sign = self.add_signal(arm, from_here_m, -edge_m - 0.5, type=274, dynamic="no", **limit)
        sign.set("orientation", "-" if arm.at_end else "+")


def child(parent: Element, tag: str, **attributes: object) -> Element:
    text = {k: f"{v:.10g}" if isinstance(v, float) else str(v) for k, v in attributes.items()}
    return SubElement(parent, tag, text)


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


def swerve(ahead_m: float, left_m: float) -> list[Piece]:
    """Two arcs that shift a road sideways."""
    angle_rad = 2 * math.atan(left_m / ahead_m)
    radius_m = ahead_m / (2 * math.sin(angle_rad))
    return [(radius_m * angle_rad, 1 / radius_m), (radius_m * angle_rad, -1 / radius_m)]


def add_lanes(road: Element, lanes: list[Lane], centre_mark: str, two_way: bool = False) -> None:
    holder = road.findall("lanes")[0]
    child(holder, "laneOffset", s=0, a=0, b=0, c=0, d=0)
    section = child(holder, "laneSection", s=0)

    def add_side(name: str, sign: int) -> None:
        side = child(section, name)
        for number, (kind, width_m, mark) in list(enumerate(lanes, start=1))[::-sign]:
            lane = child(side, "lane", id=sign * number, type=kind, level="false")
            child(lane, "link")
            child(lane, "width", sOffset=0, a=width_m, b=0, c=0, d=0)
            _add_mark(lane, mark, "white", "both" if mark == "broken" else "none")

    if two_way:
        add_side("left", 1)
    centre = child(child(section, "center"), "lane", id=0, type="none", level="false")
    _add_mark(centre, centre_mark, "yellow", "none")
    add_side("right", -1)


def _add_mark(lane: Element, kind: str, colour: str, change: str) -> None:
    child(lane, "roadMark", sOffset=0, type=kind, color=colour, width=0.125, laneChange=change)


def join_lanes(
    junction: Element, path: Element, entry: Arm, leaving: Arm, pairs: list[tuple[int, int]]
) -> None:
    """Each pair is a lane in and a lane out, numbered from the centre line."""
    roads = {"incomingRoad": entry.road.get("id"), "connectingRoad": path.get("id")}
    connection = child(junction, "connection", id=len(junction), contactPoint="start", **roads)
    for number, (lane_in, lane_out) in enumerate(pairs, start=1):
        link_lane(path, False, -number, entry.arriving_lane(lane_in))
        link_lane(path, True, -number, -leaving.arriving_lane(lane_out))
        child(connection, "laneLink", **{"from": entry.arriving_lane(lane_in), "to": -number})


def link_road(road: Element, at_end: bool, **target: object) -> None:
    links, tag = road.findall("link")[0], "successor" if at_end else "predecessor"
    if links.find(tag) is None:
        child(links, tag, **target)


def link_lane(road: Element, at_end: bool, lane_id: int, other_lane_id: int) -> None:
    link = road.findall(f".//lane[@id='{lane_id}']/link")[0]
    child(link, "successor" if at_end else "predecessor", id=other_lane_id)
