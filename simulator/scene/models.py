"""Models of vehicles, walkers, props and scenery, each filling its actor's bounding box."""

import math
import random
from functools import lru_cache

from simulator.scene.mesh import (
    FACADE,
    GLOWING,
    GRAINY,
    PLAIN,
    Mesh,
    Rgb,
    box,
    circle,
    join,
    loft,
    polygon,
    rectangle,
)
from simulator.world import doors
from simulator.world.actors import Actor, Vehicle, Walker
from simulator.world.catalogue import MESH_PROP, PAINTS
from simulator.world.pose import Pose, Vector
from simulator.world.tags import Tag

GLASS, RUBBER, BARK = (35, 45, 55), (20, 20, 20), (85, 62, 42)
SKIN_TONES = ((235, 195, 165), (190, 140, 100), (115, 75, 50))
BRAKE_LAMP_BIT = 8
STRIDE_M, GAIT_POSES = 1.5, 8


def actor_mesh(actor: Actor) -> Mesh:
    """The actor in its own frame, as it looks now."""
    shape, size = actor.blueprint.shape, actor.half_size_m
    if isinstance(actor, Vehicle):
        braking = bool(actor.lamps & BRAKE_LAMP_BIT)
        return _vehicle(shape, size, actor.attributes["color"], braking, actor.open_doors)
    if actor.blueprint.type_id == MESH_PROP:
        return _vehicle(shape, size, PAINTS[actor.id % len(PAINTS)], False, frozenset())
    if isinstance(actor, Walker):
        gait = int(actor.walked_m / STRIDE_M * GAIT_POSES) % GAIT_POSES
        return _person(size[2], actor.id, gait if actor.control.speed_mps else 0)
    return _prop(shape, size, actor.id)


def scenery_mesh(item: Actor, rng: random.Random) -> Mesh:
    x, y, z = item.half_size_m
    if item.blueprint.shape == "building":
        tone = rng.randint(95, 205)
        wall = (
            tone + rng.randint(-10, 45),
            tone + rng.randint(-20, 15),
            tone + rng.randint(-40, 15),
        )
        return box((0, 0, z - 0.5), (x, y, z + 0.5), wall, FACADE)
    leaves = (rng.randint(35, 90), rng.randint(85, 135), rng.randint(30, 60))
    radius_m = rng.uniform(1.1, 1.9)
    low, wide, top = (
        circle((0, 0, height * z), share * radius_m, axis=2, corners=6)
        for height, share in ((0.9, 0.5), (1.3, 1.0), (2.0, 0.3))
    )
    trunk = box((0, 0, z / 2), (x, y, z / 2), BARK)
    return join([trunk, loft(low, wide, leaves, GRAINY), loft(wide, top, leaves, GRAINY)])


def parse_colour(text: str) -> Rgb:
    red, green, blue = bytes(int(part) for part in text.split(","))
    return red, green, blue


def _any_colour(rng: random.Random) -> Rgb:
    return rng.randint(20, 220), rng.randint(20, 220), rng.randint(20, 220)


@lru_cache(maxsize=512)
def _vehicle(
    shape: str, size: Vector, colour_text: str, braking: bool, open_doors: frozenset[doors.Door]
) -> Mesh:
    colour, (x, y, z) = parse_colour(colour_text), size
    if shape in ("bicycle", "motorcycle"):
        wheels = [_wheel((end * (x - 0.33), 0, 0.33), 0.33, 0.04) for end in (-1, 1)]
        frame = box((0, 0, 0.6), (0.6 * x, 0.04 if shape == "bicycle" else 0.2, 0.12), colour)
        rider = _person(z - 0.15, sum(colour), 2).placed(Pose(-0.1, 0, z + 0.15))
        return join([*wheels, frame, rider.tagged(Tag.RIDER)])
    waist_m, roof_m = 1.2 * z, 2 * z - 0.05
    back, front, rake = (-0.68 * x, 0.42 * x, 0.24 * x) if shape == "car" else (-x, 0.8 * x, 0.1)
    roof = (back + rake, front - rake, 0.8 * y)
    parts = [
        loft(rectangle(-x, x, y, 0.22), rectangle(-x, x, y, 0.8 * waist_m), colour),
        loft(
            rectangle(-x, x, y, 0.8 * waist_m),
            rectangle(-x + 0.1, x - 0.3, 0.95 * y, waist_m),
            colour,
        ),
        loft(rectangle(back, front, 0.93 * y, waist_m), rectangle(*roof, roof_m), GLASS),
        loft(rectangle(*roof, roof_m), rectangle(*roof, 2 * z), colour),
    ]
    for door in sorted(open_doors):
        long_m, thick_m, tall_m = doors.HALF_SIZE_M
        panel = box((0, 0, tall_m), doors.HALF_SIZE_M, colour)
        window = box((0, 0, 2 * tall_m + 0.15), (0.8 * long_m, thick_m / 3, 0.15), GLASS)
        parts.append(join([panel, window]).placed(doors.open_pose(door, size)))
    tail = ((255, 40, 30), GLOWING) if braking else ((120, 15, 15), PLAIN)
    for end, (lamp_colour, material) in ((1, ((235, 235, 215), PLAIN)), (-1, tail)):
        for side in (-1, 1):
            parts.append(_wheel((end * 0.585 * x, side * (y - 0.1), 0.33), 0.35, 0.11))
            lamp = circle((end * (x + 0.01), side * 0.7 * y, 0.66 * waist_m), 0.15, 0, corners=4)
            parts.append(polygon(lamp, (end, 0, 0), lamp_colour, material))
    return join(parts)


def _wheel(centre_m: Vector, radius_m: float, half_width_m: float) -> Mesh:
    ring = circle(centre_m, radius_m, axis=1)
    return loft(ring - (0, half_width_m, 0), ring + (0, half_width_m, 0), RUBBER)


@lru_cache(maxsize=512)
def _person(half_height_m: float, seed: int, gait: int) -> Mesh:
    rng, h = random.Random(seed), half_height_m
    shirt, trousers, skin = _any_colour(rng), _any_colour(rng), rng.choice(SKIN_TONES)
    swing_m = 0.3 * h * math.sin(2 * math.pi * gait / GAIT_POSES)
    parts = [
        box((0, 0, 0.36 * h), (0.11, 0.17, 0.36 * h), shirt),
        box((0, 0, 0.86 * h), (0.1, 0.09, 0.14 * h), skin),
    ]
    for side in (-1, 1):
        hip = rectangle(-0.08, 0.08, 0.075, 0.0) + (0, side * 0.09, 0)
        shoulder = rectangle(-0.05, 0.05, 0.04, 0.68 * h) + (0, side * 0.21, 0)
        parts.append(loft(hip, hip + (side * swing_m, 0, -h), trousers))
        parts.append(loft(shoulder, shoulder + (-side * swing_m / 2, 0, -0.7 * h), shirt))
    return join(parts)


@lru_cache(maxsize=512)
def _prop(shape: str, size: Vector, seed: int) -> Mesh:
    x, y, z = size
    if shape == "cone":
        tip = rectangle(-x / 6, x / 6, y / 6, 2 * z)
        return loft(rectangle(-x, x, y, 0.0), tip, (235, 105, 25))
    if shape == "debris":
        rings = circle((0, 0, 0.0), y, axis=2), circle((0, 0, 2 * z), 0.7 * y, axis=2)
        return loft(*rings, (100, 82, 60), GRAINY)
    return box((0, 0, z), size, _any_colour(random.Random(seed)))
