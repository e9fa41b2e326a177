"""Models of the land, and of what stands on it."""

import random
from collections.abc import Iterator

import numpy as np

from pilot_sim.scene.mesh import UP, Mesh, Rgb, box, circle, join, loft, quads, rectangle
from pilot_sim.scene.palette import any_colour, tinted
from pilot_sim.scene.textures import FACADES, Material
from pilot_sim.scene.vehicles import vehicle_mesh
from pilot_sim.world.actors import Actor
from pilot_sim.world.catalogue import PAINTS
from pilot_sim.world.grid import Cell
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.tags import Tag
from pilot_sim.world.terrain import Terrain, corners_of

BARK = (85, 62, 42)
STEEL = (150, 153, 158)

FOOTING_M = 0.5  # models reach into the ground, so that no gap shows under them on a slope

# A tree's crown and a roof, each one metre high and two wide, to be scaled.
_RINGS = [circle((0, 0, z), r, 2, corners=6) for z, r in ((0, 0.5), (0.35, 1.0), (1.0, 0.3))]
_CROWN = join(loft(_RINGS[n], _RINGS[n + 1], BARK) for n in (0, 1))
_GABLE = loft(rectangle(-1, 1, 1, 0), rectangle(-1, 1, 0.01, 1), BARK)


def land_mesh(terrain: Terrain, tile: Cell, colour: Rgb) -> Mesh:
    """The part of a tile's land that rises above the floor."""
    grid = np.dstack([corners_of(tile), terrain.heights_m(tile)])
    cells = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)
    if np.ptp(grid[..., 2]) < 0.01:
        cells = grid[[0, -1, -1, 0], [0, 0, -1, -1]][None]
    raised = cells[cells[..., 2].max(axis=-1) > terrain.floor_m + 0.01]
    return quads(raised, UP, colour, Material.GRASS).tagged(Tag.TERRAIN)


def scenery_mesh(item: Actor, rng: random.Random) -> Mesh:
    return join(_parts(item, rng)).placed(item.pose).tagged(item.blueprint.semantic_tag)


def _parts(item: Actor, rng: random.Random) -> Iterator[Mesh]:
    shape, (x, y, z) = item.blueprint.shape, item.half_size_m
    grounded = (0, 0, z - FOOTING_M), (x, y, z + FOOTING_M)
    if shape == "building":
        yield box(*grounded, tinted(rng, rng.randint(90, 200), 40), rng.choice(FACADES))
        if z < 5:
            roof = _GABLE.scaled((x, y, rng.uniform(1, 3))).placed(Pose3d(z=2 * z))
            yield roof.painted(tinted(rng, rng.randint(60, 120), 35), Material.CONCRETE)
    elif shape == "vegetation":
        leaves = (rng.randint(30, 120), rng.randint(80, 140), rng.randint(25, 65))
        if z < 1:
            yield box(*grounded, leaves, Material.LEAVES)
        else:
            radius_m = rng.uniform(1.0, 2.0)
            crown = _CROWN.scaled((radius_m, radius_m, 1.1 * z)).placed(Pose3d(z=0.9 * z))
            yield crown.painted(leaves, Material.LEAVES)
            yield box((0, 0, z / 2 - FOOTING_M), (x, y, z / 2 + FOOTING_M), BARK)
    elif shape == "fence":
        colour = tinted(rng, rng.randint(50, 200), 25)
        yield from (box((0, 0, share * z), (x, y, 0.1), colour) for share in (0.9, 1.8))
        yield from (box((0, end * (y - 0.06), z), (x, 0.06, z), colour) for end in (-1, 0, 1))
    elif shape == "pole":
        yield box(*grounded, colour := tinted(rng, rng.randint(50, 160), 15))
        yield box((-0.7, 0, 2 * z), (0.8, 0.1, 0.06), colour)
    elif shape == "guardrail":
        yield box((0, 0, 1.5 * z), (x, y, z / 2), STEEL)
        yield box((0, 0, z / 2 - 0.2), (0.06, y, z / 2 + 0.2), STEEL)
    elif shape == "car":
        yield vehicle_mesh(shape, item.half_size_m, rng.choice(PAINTS))
    elif shape == "static":
        yield box(*grounded, any_colour(rng), Material.CONCRETE)
    else:
        yield box(*grounded, tinted(rng, rng.randint(110, 190), 20), Material.CONCRETE)
