"""A one-way ring motorway around a town, with two interchanges and a bridge.

The first interchange's on-ramp becomes a third lane, which leaves again at the second. The other
two ramps join and leave the right lane directly.
"""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pilot_sim.towns import opendrive
from pilot_sim.towns.opendrive import Arm, CrossSection, Map, child

RAMP_RADIUS_M = 70.0  # 2.8 m/s² sideways at RAMP_KMH
RAMP_STRAIGHT_M = 25.0  # beside the motorway, between a ramp's bend and its taper
TAPER_M = 70.0  # the junction in which a ramp joins or leaves; a shorter one swerves harder
GORE_M = 3.0  # between a ramp and the motorway: room for the hard shoulder
FORK_M = 6.0  # the junction in which a street splits into its two ramps

CORNER_RADIUS_M = 150.0  # 2.5 m/s² sideways at MOTORWAY_KMH
HARD_SHOULDER_M = 2.0  # must fit in GORE_M
BRIDGE_HEIGHT_M = 7.0  # the tallest vehicle passes under the deck
CLIMB_M = 170.0  # the slope up to the bridge is then 6% at its steepest

MOTORWAY_KMH = 70
RAMP_KMH = 50
SIGN_SPACING_M = 200  # a car learns the limit only by passing a sign, wherever it was spawned

# Points and headings are complex numbers, in OpenDRIVE's frame.
WEST = -1 + 0j
NORTH = 1j


class Bounds(NamedTuple):
    west_m: float
    east_m: float
    north_m: float
    bridge_m: tuple[float, float]  # its west and east ends, on the north side


def add_motorway(town: Map, section: CrossSection, links: tuple[Arm, Arm], bounds: Bounds) -> None:
    """`links` are the southern ends of two streets, the eastern one first."""
    ramps = [_add_ramps(town, section, link) for link in links]
    edge_m = ramps[0][0].point.imag - GORE_M - 2 * section.lane_m
    (off_a, on_a), (off_b, on_b) = ramps
    loop = _add_loop(
        town,
        section,
        complex(on_b.point.real - TAPER_M, edge_m),
        off_a.point.real + TAPER_M,
        bounds,
    )
    spans = (
        (off_a.point.real, on_a.point.real, 2),
        (on_a.point.real - TAPER_M, off_b.point.real + TAPER_M, 3),
        (off_b.point.real, on_b.point.real, 2),
    )
    roads = [
        loop,
        *(
            _one_way(town, section, complex(east_m, edge_m), WEST, [(east_m - west_m, 0.0)], lanes)
            for east_m, west_m, lanes in spans
        ),
        loop,
    ]
    for (_, before), (after, _), ramp in zip(
        roads, roads[1:], (*ramps[0], *ramps[1]), strict=False
    ):
        junction = town.add_junction()
        through = town.add_path(junction, before, after, before.point, [(TAPER_M, 0.0)])
        opendrive.add_lanes(through, [_lane(section, "broken"), _lane(section, "broken")], "solid")
        opendrive.join_lanes(junction, through, before, after, [(1, 1), (2, 2)])
        entry, leaving = (ramp, after) if ramp.at_end else (before, ramp)
        start = entry.point + NORTH * (entry.lanes - 1) * section.lane_m
        shift_m = (leaving.point + NORTH * (leaving.lanes - 1) * section.lane_m - start).imag
        slip = town.add_path(junction, entry, leaving, start, opendrive.swerve(TAPER_M, -shift_m))
        opendrive.add_lanes(slip, _carriageway(section, 1), "none")
        opendrive.join_lanes(junction, slip, entry, leaving, [(entry.lanes, leaving.lanes)])


def _lane(section: CrossSection, mark: str) -> opendrive.Lane:
    return "driving", section.lane_m, mark


def _carriageway(section: CrossSection, lanes: int) -> list[opendrive.Lane]:
    inner = [_lane(section, "broken")] * (lanes - 1)
    return [*inner, _lane(section, "solid"), ("shoulder", HARD_SHOULDER_M, "none")]


def _one_way(
    town: Map,
    section: CrossSection,
    start: complex,
    heading: complex,
    pieces: list[opendrive.Piece],
    lanes: int,
) -> tuple[Arm, Arm]:
    first, last = town.add_road(start, heading, pieces, lanes)
    opendrive.add_lanes(first.road, _carriageway(section, lanes), "solid")
    limit_kmh = MOTORWAY_KMH if lanes > 1 else RAMP_KMH
    for along_m in range(20, int(first.length_m), SIGN_SPACING_M):
        town.add_speed_sign(first, along_m, lanes * section.lane_m + HARD_SHOULDER_M, limit_kmh)
    return first, last


def _add_ramps(town: Map, section: CrossSection, link: Arm) -> tuple[Arm, Arm]:
    """The motorway's ends of the off-ramp and of the on-ramp."""
    fork = link.point - NORTH * FORK_M
    bend, straight = (RAMP_RADIUS_M * math.pi / 2, -1 / RAMP_RADIUS_M), (RAMP_STRAIGHT_M, 0.0)
    start = fork + complex(RAMP_RADIUS_M + RAMP_STRAIGHT_M, -RAMP_RADIUS_M)
    off_start, off_end = _one_way(town, section, start, WEST, [straight, bend], 1)
    on_start, on_end = _one_way(town, section, fork, -NORTH, [bend, straight], 1)
    junction = town.add_junction()
    for entry, leaving in ((off_end, link), (link, on_start)):
        path = town.add_path(junction, entry, leaving, entry.point, [(FORK_M, 0.0)])
        opendrive.add_lanes(path, _carriageway(section, 1), "solid")
        opendrive.join_lanes(junction, path, entry, leaving, [(1, 1)])
    return off_start, on_end


def _add_loop(
    town: Map, section: CrossSection, start: complex, end_x_m: float, bounds: Bounds
) -> tuple[Arm, Arm]:
    corner = (CORNER_RADIUS_M * math.pi / 2, -1 / CORNER_RADIUS_M)
    side = (bounds.north_m - start.imag - 2 * CORNER_RADIUS_M, 0.0)
    to_north = [(start.real - bounds.west_m, 0.0), corner, side, corner]
    back = [corner, side, corner, (bounds.east_m - end_x_m, 0.0)]
    pieces = [*to_north, (bounds.east_m - bounds.west_m, 0.0), *back]
    ends = _one_way(town, section, start, WEST, pieces, 2)
    west_s, east_s = (sum(m for m, _ in to_north) + x - bounds.west_m for x in bounds.bridge_m)
    _raise(ends[0].road, west_s, east_s)
    return ends


def _raise(road: Element, from_m: float, to_m: float) -> None:
    profile, height_m = road.findall("elevationProfile")[0], BRIDGE_HEIGHT_M
    c, d = 3 * height_m / CLIMB_M**2, -2 * height_m / CLIMB_M**3
    child(profile, "elevation", s=from_m - CLIMB_M, a=0, b=0, c=c, d=d)
    child(profile, "elevation", s=from_m, a=height_m, b=0, c=0, d=0)
    child(profile, "elevation", s=to_m, a=height_m, b=0, c=-c, d=-d)
    child(profile, "elevation", s=to_m + CLIMB_M, a=0, b=0, c=0, d=0)
