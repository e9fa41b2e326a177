"""Seeded grid towns: a ring with bends, cross streets, an avenue, lights and stop signs."""

import itertools
import math
import random
from dataclasses import dataclass

from pilot_sim.towns import junctions, opendrive
from pilot_sim.towns.motorway import Bounds, add_motorway
from pilot_sim.towns.opendrive import Arm, CrossSection, Map

AVENUE_ROW = 1  # the middle one of the usual three
PRIORITY_T = (2, 0)  # in a county, only the side road stops at this node, whatever the seed
# Dealt out, not drawn, so that the eight junctions of the usual layout have every kind.
JUNCTION_CONTROLS = ["lights"] * 5 + ["all-way stop"] * 2 + ["side-road stop"]

STREET_KMH = 30  # what CARLA gives a car that has passed no sign
AVENUE_KMH = 50  # and on the country road
SIGN_AFTER_M = 18.0  # into a street, clear of its junction's signals and crosswalk

# A county's outskirts, measured from the edge of its grid.
MOTORWAY_LINK_M = 90.0  # south, to where the motorway's ramps fork
UNDERPASS_M = 170.0  # north: the country road is straight until it is past the motorway
MOTORWAY_BEYOND_M = 110.0  # north, to the bridge over that road

Node = tuple[int, int]


@dataclass(frozen=True)
class Layout:
    columns: int = 4
    rows: int = 3
    block_m: tuple[int, int] = (80, 150)
    # A county has parking and cycle lanes, crosswalks, speed signs, a country road and a motorway.
    is_county: bool = False


TOWN = Layout()
COUNTY = Layout(5, 3, (210, 260), is_county=True)


def generate_town(name: str, seed: int, layout: Layout = TOWN) -> str:
    """The OpenDRIVE text of one town. The seed sets its sizes, paint and signals."""
    rng = random.Random(seed)
    section = CrossSection(
        lane_m=rng.choice([3.25, 3.5, 3.5, 3.75] if layout.is_county else [3.25, 3.5, 3.75, 4, 4]),
        verge_m=2.7 if layout.is_county else 0.0,
        shoulder_m=rng.choice([0.3, 0.3, 0.5]),
        sidewalk_m=rng.choice([2.5, 3.0, 4.0, 4.0]),
        centre_mark=rng.choice(["broken", "broken", "solid", "solid solid"]),
        edge_mark=rng.choice(["solid" if layout.is_county else "none", "solid"]),
    )
    count = math.ceil((layout.columns * layout.rows - 4) / len(JUNCTION_CONTROLS))
    controls = rng.sample(count * JUNCTION_CONTROLS, count * len(JUNCTION_CONTROLS))
    streets = _Streets(Map(name), section, layout, rng)
    streets.add_grid()
    if layout.is_county:
        streets.add_outskirts()
    for node, arms in streets.arms.items():
        if len(arms) == 2:
            junctions.add_bend(streets.town, section, *arms)
            continue
        junction = junctions.add_crossroads(streets.town, section, arms)
        control = "side-road stop" if layout.is_county and node == PRIORITY_T else controls.pop()
        junctions.add_signals(streets.town, junction, section, arms, control, rng)
        for arm in arms if layout.is_county else ():
            junctions.add_crosswalk(streets.town, section, arm)
    return streets.town.text()


class _Streets:
    def __init__(
        self, town: Map, section: CrossSection, layout: Layout, rng: random.Random
    ) -> None:
        self.town, self._section, self._layout, self._rng = town, section, layout, rng
        shortest_m, longest_m = layout.block_m
        blocks_m = ((layout.columns, longest_m), (layout.rows, longest_m - 10))
        self._xs, self._ys = (
            list(itertools.accumulate(rng.randint(shortest_m, most_m) for _ in range(count)))
            for count, most_m in blocks_m
        )
        nodes = itertools.product(range(layout.columns), range(layout.rows))
        self.arms: dict[Node, list[Arm]] = {node: [] for node in nodes}
        radii_m = [20.0, 30.0, 45.0] if layout.is_county else [8.5, 10.0, 13.0, 24.0]
        corners = itertools.product((0, layout.columns - 1), (0, layout.rows - 1))
        self._bend_radius_m = {node: rng.choice(radii_m) for node in corners}
        self._kerb_radius_m = {node: rng.uniform(5.0, 7.5) for node in self.arms}

    def add_grid(self) -> None:
        for first, heading in itertools.product(self.arms, (1 + 0j, 1j)):
            last = (first[0] + round(heading.real), first[1] + round(heading.imag))
            if last not in self.arms:
                continue
            start, rng = self._mouth(first, heading), self._rng
            length_m = abs(self._mouth(last, -heading) - start)
            lanes = 2 if heading == 1 and first[1] == AVENUE_ROW else 1
            pieces = [(length_m, 0.0)]
            if lanes == 1 and length_m > 85 and rng.random() < 0.35:
                angle_rad = rng.choice([-1, 1]) * rng.uniform(0.15, 0.4)
                pieces = opendrive.bulge(length_m, angle_rad, straight_m=12.0)
            self.arms[last].append(self._add_street(first, heading, pieces, lanes))

    def add_outskirts(self) -> None:
        """A country road that loops north under the motorway, and two links south to it."""
        xs, top = self._xs, self._layout.rows - 1
        radius_m = (xs[2] - xs[1]) / 2
        rise_m = (self._mouth((2, top), 1j) - self._mouth((1, top), 1j)).imag
        loop = [
            (UNDERPASS_M, 0.0),
            (math.pi * radius_m, -1 / radius_m),
            (UNDERPASS_M - rise_m, 0.0),
        ]
        self.arms[2, top].append(self._add_street((1, top), 1j, loop, 1, "shoulder"))
        east, west = (
            self._add_street(
                node, -1j, [(self._mouth(node, -1j).imag - self._ys[0] + MOTORWAY_LINK_M, 0.0)], 1
            )
            for node in ((3, 0), (1, 0))
        )
        bounds = Bounds(xs[0], xs[-1], self._ys[-1] + MOTORWAY_BEYOND_M, (xs[1] - 20, xs[2] + 20))
        add_motorway(self.town, self._section, (east, west), bounds)

    def _mouth(self, node: Node, heading: complex) -> complex:
        """Where a street that leaves a node begins."""
        crossing_lanes = 2 if heading.imag and node[1] == AVENUE_ROW else 1
        across_m = crossing_lanes * self._section.lane_m + self._section.verge_m
        setback_m = self._bend_radius_m.get(node, across_m + self._kerb_radius_m[node])
        return complex(self._xs[node[0]], self._ys[node[1]]) + heading * setback_m

    def _add_street(
        self,
        node: Node,
        heading: complex,
        pieces: list[opendrive.Piece],
        lanes: int,
        verge: str = "parking",
    ) -> Arm:
        """Returns its far end."""
        section = self._section
        first, last = self.town.add_road(self._mouth(node, heading), heading, pieces, lanes)
        layout = section.lanes(lanes, "biking" if lanes > 1 else verge)
        opendrive.add_lanes(first.road, layout, section.centre_mark, two_way=True)
        limit_kmh = STREET_KMH if lanes == 1 and verge == "parking" else AVENUE_KMH
        for arm in (first, last) if self._layout.is_county else ():
            self.town.add_speed_sign(arm, SIGN_AFTER_M, section.kerb_m(lanes), limit_kmh)
        self.arms[node].append(first)
        return last
