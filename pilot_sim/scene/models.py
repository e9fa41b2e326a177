"""Chooses each actor's model, and has those of the props."""

import random
from functools import lru_cache

from pilot_sim.scene.mesh import Mesh, box, circle, join, loft, polygon, rectangle
from pilot_sim.scene.palette import any_colour
from pilot_sim.scene.people import GAIT_POSES, STRIDE_M, person_mesh
from pilot_sim.scene.textures import Material
from pilot_sim.scene.vehicles import BLINKERS, vehicle_mesh
from pilot_sim.world.actors import Actor, Vehicle, Walker
from pilot_sim.world.catalogue import MESH_PROP, PAINTS
from pilot_sim.world.pose import Vector

ORANGE = (235, 105, 25)
WHITE = (230, 230, 225)
FRAME = (70, 70, 72)

BLINK_PERIOD_S = 0.8  # 75 flashes a minute, like a real indicator


def actor_mesh(actor: Actor, time_s: float, seed: int) -> Mesh:
    """The actor in its own frame, as it looks now."""
    blueprint, size = actor.blueprint, actor.half_size_m
    if isinstance(actor, Vehicle):
        lamps = actor.lamps if blueprint.fixed["has_lights"] else 0
        if time_s % BLINK_PERIOD_S > BLINK_PERIOD_S / 2:
            lamps &= ~BLINKERS
        has_beacon = blueprint.fixed["special_type"] == "emergency"
        colour = actor.attributes["color"]
        return vehicle_mesh(blueprint.shape, size, colour, lamps, has_beacon, actor.open_doors)
    look = seed + (actor.look_id or actor.id)
    if blueprint.type_id == MESH_PROP:
        return vehicle_mesh(blueprint.shape, size, PAINTS[look % len(PAINTS)])
    if isinstance(actor, Walker):
        gait = int(actor.walked_m / STRIDE_M * GAIT_POSES) % GAIT_POSES
        return person_mesh(size[2], look, gait if actor.control.speed_mps else 0)
    return _prop(blueprint.shape, size, look, blueprint.canopy_m)


@lru_cache(maxsize=512)
def _prop(shape: str, size: Vector, seed: int, canopy_m: Vector | None) -> Mesh:
    x, y, z = size
    if shape == "cone":
        rings = [rectangle(-x * k, x * k, y * k, 2.4 * z * (1 - k)) for k in (1, 0.6, 0.4, 1 / 6)]
        return join(loft(rings[n], rings[n + 1], WHITE if n == 1 else ORANGE) for n in range(3))
    if shape == "debris":
        rings = [circle((0, 0, 0.0), y, axis=2), circle((0, 0, 2 * z), 0.7 * y, axis=2)]
        return loft(rings[0], rings[1], (100, 82, 60), Material.LEAVES)
    if shape == "barrier":
        bands = (
            box((0, 0, (n + 0.5) * z / 3), (x, y, z / 6), (ORANGE, WHITE)[n % 2]) for n in range(6)
        )
        return join(bands)
    if shape == "warning":
        diamond = [(-x, 0, 1.3 * z), (0, 0, 0.6 * z), (x, 0, 1.3 * z), (0, 0, 2 * z)]
        faces = (polygon(diamond, (0, side, 0), ORANGE) for side in (-1, 1))
        stand = loft(rectangle(-x, x, y, 0), rectangle(-0.04, 0.04, 0.04, 0.2), FRAME)
        return join([*faces, stand, box((0, 0, 0.35 * z), (0.04, 0.04, 0.35 * z), FRAME)])
    rng = random.Random(seed)
    roof = [box((0, 0, 2 * z), (*canopy_m[:2], 0.05), any_colour(rng))] if canopy_m else []
    return join([box((0, 0, z), size, any_colour(rng)), *roof])
