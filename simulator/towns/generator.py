"""Seeded grid towns: a ring with bends, cross streets, an avenue, lights and stop signs."""

import itertools
import random
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from simulator.towns import opendrive
from simulator.towns.opendrive import CrossSection, child

COLUMNS, ROWS, AVENUE_ROW = 4, 3, 1
JUNCTION_CONTROLS = ["lights"] * 5 + ["all-way stop"] * 2 + ["side-road stop"]
Node = tuple[int, int]


@dataclass(frozen=True)
class Arm:
    """One end of a street, seen from the node that it meets."""

    road: Element
    at_end: bool
    point: complex
    inward: complex
    lanes: int

    @property
    def link(self) -> dict[str, object]:
        contact = "end" if self.at_end else "start"
        return {"elementType": "road", "elementId": self.road.get("id"), "contactPoint": contact}

    def arriving_lane(self, number: int) -> int:
        return -number if self.at_end else number


def generate_town(name: str, seed: int) -> str:
    """The OpenDRIVE text of one town. The seed sets its sizes, paint and signals."""
    rng = random.Random(seed)
    section = CrossSection(
        lane_m=rng.choice([3.25, 3.5, 3.75, 4.0, 4.0]),
        shoulder_m=rng.choice([0.3, 0.3, 0.5]),
        sidewalk_m=rng.choice([2.5, 3.0, 4.0, 4.0]),
        centre_mark=rng.choice(["broken", "broken", "solid", "solid solid"]),
        edge_mark=rng.choice(["none", "solid"]),
    )
    root = opendrive.new_map(name)
    controls = rng.sample(JUNCTION_CONTROLS, len(JUNCTION_CONTROLS))
    for number, arms in enumerate(_add_streets(root, section, rng).values()):
        if len(arms) == 2:
            _add_bend(root, section, *arms)
        else:
            junction = _add_junction(root, section, arms, junction_id=1000 + number)
            _add_signals(root, junction, section, arms, controls.pop(), rng)
    order = ["header", "road", "controller", "junction"]
    root[:] = sorted(root, key=lambda element: order.index(element.tag))
    ElementTree.indent(root, space=" ")
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def _add_streets(root: Element, section: CrossSection, rng: random.Random) -> dict[Node, list[Arm]]:
    xs = list(itertools.accumulate(rng.randint(80, 150) for _ in range(COLUMNS)))
    ys = list(itertools.accumulate(rng.randint(80, 140) for _ in range(ROWS)))
    arms: dict[Node, list[Arm]] = {n: [] for n in itertools.product(range(COLUMNS), range(ROWS))}
    corners = itertools.product((0, COLUMNS - 1), (0, ROWS - 1))
    bend_radius_m = {node: rng.choice([8.5, 10.0, 13.0, 24.0]) for node in corners}
    kerb_radius_m = {node: rng.uniform(5.0, 7.5) for node in arms}

    def setback_m(node: Node, heading: complex) -> float:
        crossing_lanes = 2 if heading == 1j and node[1] == AVENUE_ROW else 1
        return bend_radius_m.get(node, crossing_lanes * section.lane_m + kerb_radius_m[node])

    for first, heading in itertools.product(arms, (1 + 0j, 1j)):
        last = (first[0] + round(heading.real), first[1] + round(heading.imag))
        if last not in arms:
            continue
        start = complex(xs[first[0]], ys[first[1]]) + heading * setback_m(first, heading)
        end = complex(xs[last[0]], ys[last[1]]) - heading * setback_m(last, heading)
        lanes = 2 if heading == 1 and first[1] == AVENUE_ROW else 1
        pieces = [(abs(end - start), 0.0)]
        if lanes == 1 and abs(end - start) > 85 and rng.random() < 0.35:
            angle_rad = rng.choice([-1, 1]) * rng.uniform(0.15, 0.4)
            pieces = opendrive.bulge(abs(end - start), angle_rad, straight_m=12.0)
        road = opendrive.add_road(root, start, heading, pieces)
        opendrive.add_lanes(road, section, lanes, two_way=True, sidewalk=True)
        arms[first].append(Arm(road, False, start, -heading, lanes))
        arms[last].append(Arm(road, True, end, heading, lanes))
    return arms


def _add_bend(root: Element, section: CrossSection, first: Arm, last: Arm) -> None:
    pieces = opendrive.fillet(first.point, first.inward, last.point, -last.inward)
    bend = opendrive.add_road(root, first.point, first.inward, pieces)
    opendrive.add_lanes(bend, section, 1, two_way=True, sidewalk=True)
    for arm, at_end in ((first, False), (last, True)):
        opendrive.link_road(bend, at_end, **arm.link)
        opendrive.link_road(arm.road, arm.at_end, **Arm(bend, at_end, 0, 0, 1).link)
        flip = -1 if arm.at_end == at_end else 1
        for lane_id in (-3, -2, -1, 1, 2, 3):
            opendrive.link_lane(bend, at_end, lane_id, flip * lane_id)
            opendrive.link_lane(arm.road, arm.at_end, flip * lane_id, lane_id)


def _add_junction(
    root: Element, section: CrossSection, arms: list[Arm], junction_id: int
) -> Element:
    junction = child(root, "junction", id=junction_id, name="")
    for entry in arms:
        opendrive.link_road(entry.road, entry.at_end, elementType="junction", elementId=junction_id)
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
                path = opendrive.add_road(root, start, entry.inward, pieces, junction_id)
                by_kerb = turn == min(exits) and lane_in == entry.lanes
                opendrive.add_lanes(path, section, 1, two_way=False, sidewalk=by_kerb)
                opendrive.link_road(path, False, **entry.link)
                opendrive.link_road(path, True, **leaving.link)
                opendrive.link_lane(path, False, -1, entry.arriving_lane(lane_in))
                opendrive.link_lane(path, True, -1, -leaving.arriving_lane(lane_out))
                roads = {"incomingRoad": entry.road.get("id"), "connectingRoad": path.get("id")}
                link = child(
                    junction, "connection", id=len(junction), contactPoint="start", **roads
                )
                child(link, "laneLink", **{"from": entry.arriving_lane(lane_in), "to": -1})
    return junction


def _add_signals(
    root: Element,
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
        signal_id = 2000 + len(root.findall(".//signal"))
        host = opposite if lights and far_side and opposite else arm
        right_m = arm.lanes * section.lane_m + section.shoulder_m + 0.5
        signal = child(
            host.road.findall("signals")[0],
            "signal",
            id=signal_id,
            name="Light" if lights else "Stop",
            type=1000001 if lights else 206,
            subtype=-1,
            country="OpenDRIVE",
            dynamic="yes" if lights else "no",
            s=_distance_along_m(host, rng.uniform(0.5, 3.0)),
            t=right_m * (-1 if host.at_end == (host is arm) else 1),
            zOffset=0,
            orientation="none",
        )
        child(signal, "validity", fromLane=0, toLane=0)
        reference = child(
            arm.road.findall("signals")[0],
            "signalReference",
            id=signal_id,
            s=_distance_along_m(arm, 0.01),
            t=0,
            orientation="+" if arm.at_end else "-",
        )
        first, last = sorted((arm.arriving_lane(1), arm.arriving_lane(arm.lanes)))
        child(reference, "validity", fromLane=first, toLane=last)
        if lights:
            controller = child(root, "controller", id=signal_id + 1000, name="", sequence=0)
            child(controller, "control", signalId=signal_id, type="")
            child(junction, "controller", id=signal_id + 1000, type=0)


def _distance_along_m(arm: Arm, before_node_m: float) -> float:
    return float(arm.road.attrib["length"]) - before_node_m if arm.at_end else before_node_m
