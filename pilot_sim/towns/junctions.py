"""Where streets meet: bends, crossroads, their signals and their crosswalks."""

import math
import random
from xml.etree.ElementTree import Element

from pilot_sim.towns import opendrive
from pilot_sim.towns.opendrive import Arm, CrossSection, Map, child

CROSSWALK_M = (0.8, 3.3)  # its edges, past the stop line, so that waiting cars stay off it


def add_bend(town: Map, section: CrossSection, first: Arm, last: Arm) -> None:
    pieces = opendrive.fillet(first.point, first.inward, last.point, -last.inward)
    ends, lanes = town.add_road(first.point, first.inward, pieces), section.lanes(1, "parking")
    opendrive.add_lanes(ends[0].road, lanes, section.centre_mark, two_way=True)
    for arm, end in zip((first, last), ends, strict=True):
        opendrive.link_road(end.road, end.at_end, **arm.link)
        opendrive.link_road(arm.road, arm.at_end, **end.link)
        flip = -1 if arm.at_end == end.at_end else 1
        for lane_id in filter(None, range(-len(lanes), len(lanes) + 1)):
            opendrive.link_lane(end.road, end.at_end, lane_id, flip * lane_id)
            opendrive.link_lane(arm.road, arm.at_end, flip * lane_id, lane_id)


def add_crossroads(town: Map, section: CrossSection, arms: list[Arm]) -> Element:
    junction = town.add_junction()
    for entry in arms:
        exits = {round((-a.inward / entry.inward).imag): a for a in arms if a is not entry}
        for turn, leaving in exits.items():
            lane_pairs = {
                1: [(1, 1)],
                0: [(number, number) for number in range(1, entry.lanes + 1)],
                -1: [(entry.lanes, leaving.lanes)],
            }[turn]
            for lane_in, lane_out in lane_pairs:
                start = entry.point - 1j * entry.inward * (lane_in - 1) * section.lane_m
                end = leaving.point + 1j * leaving.inward * (lane_out - 1) * section.lane_m
                pieces = opendrive.fillet(start, entry.inward, end, -leaving.inward)
                path = town.add_path(junction, entry, leaving, start, pieces)
                # An avenue's cycle lanes go straight across.
                cycles = bool(section.verge_m) and turn == 0 and lane_in == entry.lanes > 1
                lanes = section.lanes(1, "biking" if cycles else "shoulder", painted=False)
                by_kerb = turn == min(exits) and lane_in == entry.lanes
                opendrive.add_lanes(path, lanes if by_kerb else lanes[: 1 + cycles], "none")
                pairs = [(lane_in + n, lane_out + n) for n in range(1 + cycles)]
                opendrive.join_lanes(junction, path, entry, leaving, pairs)
    return junction


def add_signals(
    town: Map,
    junction: Element,
    section: CrossSection,
    arms: list[Arm],
    control: str,
    rng: random.Random,
) -> None:
    """Each approach is a phase of its own, as in most of CARLA's towns."""
    lights, far_side = control == "lights", rng.random() < 0.25
    for arm in arms:
        opposite = next((other for other in arms if other.inward == -arm.inward), None)
        if control == "side-road stop" and opposite and len(arms) == 3:
            continue
        host = opposite if lights and far_side and opposite else arm
        signal = town.add_signal(
            host,
            rng.uniform(0.5, 3.0),
            (section.kerb_m(arm.lanes) + 0.5) * (1 if host is arm else -1),
            name="Light" if lights else "Stop",
            type=1000001 if lights else 206,
            subtype=-1,
            dynamic="yes" if lights else "no",
        )
        child(signal, "validity", fromLane=0, toLane=0)
        reference = child(
            arm.road.findall("signals")[0],
            "signalReference",
            id=signal.get("id"),
            s=arm.station_m(0.01),
            t=0,
            orientation="+" if arm.at_end else "-",
        )
        first, last = sorted((arm.arriving_lane(1), arm.arriving_lane(arm.lanes)))
        child(reference, "validity", fromLane=first, toLane=last)
        if lights:
            controller = child(town.root, "controller", id=next(town.ids), name="", sequence=0)
            child(controller, "control", signalId=signal.get("id"), type="")
            child(junction, "controller", id=controller.get("id"), type=0)


def add_crosswalk(town: Map, section: CrossSection, arm: Arm) -> None:
    place = {"s": arm.station_m(0.01), "t": 0, "zOffset": 0, "hdg": math.pi / 2}
    objects = arm.road.findall("objects")[0]
    outline = child(
        child(objects, "object", id=next(town.ids), type="crosswalk", **place), "outline"
    )
    half_m = section.kerb_m(arm.lanes) - 1.0  # CARLA adds a metre at each end
    near_m, far_m = (-m if arm.at_end else m for m in CROSSWALK_M)
    for u, v in ((1, near_m), (1, far_m), (-1, far_m), (-1, near_m), (1, near_m)):
        child(outline, "cornerLocal", u=u * half_m, v=v, z=0)
