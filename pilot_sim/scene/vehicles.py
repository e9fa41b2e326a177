"""Models of vehicles, each filling its bounding box, with their lamps and doors."""

from collections.abc import Iterator
from enum import IntFlag
from functools import lru_cache

from pilot_sim.scene.mesh import Mesh, Rgb, box, circle, join, loft, polygon, rectangle
from pilot_sim.scene.people import person_mesh
from pilot_sim.scene.textures import Material
from pilot_sim.world import doors
from pilot_sim.world.pose import Pose3d, Vector
from pilot_sim.world.tags import Tag

GLASS = (35, 45, 55)
RUBBER = (20, 20, 20)
AMBER = (255, 160, 20)
PRIMER = (255, 0, 255)  # where a body takes its colour, so that each model is built only once

# Where the cabin starts and ends, in half lengths, and where its glass starts, in half heights.
CABINS = {
    "car": (-0.68, 0.42, 1.2),
    "van": (0.3, 0.8, 1.15),
    "truck": (0.55, 0.95, 1.1),
    "bus": (-0.98, 0.98, 1.0),
}


class Lamps(IntFlag):
    POSITION = 1
    LOW_BEAM = 2
    HIGH_BEAM = 4
    BRAKE = 8
    RIGHT_BLINKER = 16
    LEFT_BLINKER = 32
    REVERSE = 64
    FOG = 128
    INTERIOR = 256
    SPECIAL = 512 | 1024


BLINKERS = int(Lamps.RIGHT_BLINKER | Lamps.LEFT_BLINKER)


def parse_colour(text: str) -> Rgb:
    red, green, blue = bytes(int(part) for part in text.split(","))
    return red, green, blue


@lru_cache(maxsize=512)
def vehicle_mesh(
    shape: str,
    size: Vector,
    colour_text: str,
    lamps: int = 0,
    has_beacon: bool = False,
    open_doors: frozenset[doors.Door] = frozenset(),
) -> Mesh:
    colour = parse_colour(colour_text)
    parts = [_body(shape, size, colour)]
    if shape in CABINS:
        parts.append(_lamps(shape, size, lamps, has_beacon))
    for door in sorted(open_doors):
        long_m, thick_m, tall_m = doors.HALF_SIZE_M
        panel = box((0, 0, tall_m), doors.HALF_SIZE_M, colour)
        window = box((0, 0, 2 * tall_m + 0.15), (0.8 * long_m, thick_m / 3, 0.15), GLASS)
        parts.append(join([panel, window]).placed(doors.open_pose(door, size)))
    return join(parts)


def _body(shape: str, size: Vector, colour: Rgb) -> Mesh:
    primed, z = _primed_body(shape, size), size[2]
    paint = primed.paint.copy()
    paint[(paint[:, :3] == PRIMER).all(axis=1), :3] = colour
    body = primed._replace(paint=paint)
    if shape in CABINS:
        return body
    rider = person_mesh(z - 0.15, sum(colour), 2).placed(Pose3d(-0.1, 0, z + 0.15))
    return join([body, rider.tagged(Tag.RIDER)])


@lru_cache(maxsize=512)
def _primed_body(shape: str, size: Vector) -> Mesh:
    (x, y, z), colour = size, PRIMER
    if shape not in CABINS:
        wheels = [_wheel((end * (x - 0.33), 0, 0.33), 0.33, 0.04) for end in (-1, 1)]
        frame = box((0, 0, 0.6), (0.6 * x, 0.04 if shape == "bicycle" else 0.2, 0.12), colour)
        return join([*wheels, frame])
    back, front, waist = CABINS[shape]
    waist_m, roof_m = waist * z, 2 * z - (0.05 if shape == "car" else 0.3 * z)
    rake_m = 0.24 * x if shape == "car" else 0.05
    roof = (back * x + rake_m, front * x - rake_m, (0.8 if shape == "car" else 0.92) * y)
    belt = rectangle(-x, x, y, 0.8 * waist_m)
    parts = [
        loft(rectangle(-x, x, y, 0.22), belt, colour),
        loft(belt, rectangle(-x + 0.1, x - 0.12 * x * (1 - front), 0.95 * y, waist_m), colour),
        loft(rectangle(back * x, front * x, 0.93 * y, waist_m), rectangle(*roof, roof_m), GLASS),
        loft(rectangle(*roof, roof_m), rectangle(*roof, 2 * z), colour),
    ]
    if back > 0:
        hold = (-x + 0.1, back * x, 0.95 * y)
        parts.append(loft(rectangle(*hold, waist_m), rectangle(*hold, 2 * z), colour))
    for end, side in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        parts.append(_wheel((end * 0.585 * x, side * (y - 0.1), 0.33), 0.35, 0.11))
    return join(parts)


@lru_cache(maxsize=1024)
def _lamps(shape: str, size: Vector, lamps: int, has_beacon: bool) -> Mesh:
    return join(_each_lamp(shape, size, lamps, has_beacon))


def _each_lamp(shape: str, size: Vector, lamps: int, has_beacon: bool) -> Iterator[Mesh]:
    x, y, z = size
    height_m = min(0.66 * CABINS[shape][2] * z, 0.9)

    def lamp(end: int, right: float, radius_m: float, colour: Rgb, lit: int, low: bool) -> Mesh:
        centre_m = (end * (x + 0.01), right * y, 0.32 if low else height_m)
        material = Material.GLOWING if lit else Material.PLAIN
        return polygon(circle(centre_m, radius_m, 0, corners=4), (end, 0, 0), colour, material)

    beams = lamps & (Lamps.POSITION | Lamps.LOW_BEAM | Lamps.HIGH_BEAM)
    tail = (255, 40, 30) if lamps & Lamps.BRAKE else (125, 15, 15)
    for side, blinker in ((-1, Lamps.LEFT_BLINKER), (1, Lamps.RIGHT_BLINKER)):
        yield lamp(1, 0.65 * side, 0.15 + 0.01 * beams, (240, 240, 220), beams, False)
        yield lamp(-1, 0.65 * side, 0.15, tail, lamps & (Lamps.BRAKE | Lamps.POSITION), False)
        if lamps & blinker:
            yield from (lamp(end, 0.88 * side, 0.12, AMBER, True, False) for end in (-1, 1))
        for end, bit in ((-1, Lamps.REVERSE), (1, Lamps.FOG)):
            if lamps & bit:
                yield lamp(end, 0.5 * side, 0.09, (250, 250, 240), True, True)
        if has_beacon:
            material = Material.GLOWING if lamps & Lamps.SPECIAL else Material.PLAIN
            centre_m = (x * sum(CABINS[shape][:2]) / 2, 0.35 * side * y, 2 * z + 0.04)
            colour = (40, 80, 255) if side < 0 else (255, 40, 40)
            yield box(centre_m, (0.12, 0.3 * y, 0.06), colour, material)


def _wheel(centre_m: Vector, radius_m: float, half_width_m: float) -> Mesh:
    ring = circle(centre_m, radius_m, axis=1)
    return loft(ring - (0, half_width_m, 0), ring + (0, half_width_m, 0), RUBBER)
