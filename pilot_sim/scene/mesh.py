"""Painted triangles, and the few solids that everything is modelled from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pilot_sim.scene.textures import Material
from pilot_sim.world.pose import Pose3d, Vector
from pilot_sim.world.tags import Tag

Rgb = tuple[int, int, int]
UP: Vector = (0.0, 0.0, 1.0)

# For each axis, the other two in the order that a cross product takes them.
_NEXT = np.array([1, 2, 0])
_LAST = np.array([2, 0, 1])


class Mesh(NamedTuple):
    """A triangle (a, b, c) is seen only from the side that (b - a) x (c - a) points to."""

    triangles_m: np.ndarray  # (N, 3, 3) float32
    paint: np.ndarray  # (N, 4) uint8: red, green, blue, material
    tags: np.ndarray  # (N,) uint8
    actor_ids: np.ndarray  # (N,) uint32; 0 for scenery

    def placed(self, pose: Pose3d) -> "Mesh":
        matrix = pose.matrix().astype(np.float32)
        points = self.triangles_m.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
        return Mesh(points.reshape(-1, 3, 3), self.paint, self.tags, self.actor_ids)

    def scaled(self, factors: Vector) -> "Mesh":
        return Mesh(self.triangles_m * np.array(factors, np.float32), *self[1:])

    def painted(self, colour: Rgb, material: int) -> "Mesh":
        paint = np.empty_like(self.paint)
        paint[:] = (*colour, material)
        return Mesh(self.triangles_m, paint, self.tags, self.actor_ids)

    def tagged(self, tag: Tag) -> "Mesh":
        """Parts that already have a tag, such as a rider, keep it."""
        return Mesh(*self[:2], np.where(self.tags, self.tags, np.uint8(tag)), self.actor_ids)

    def of_actor(self, actor_id: int) -> "Mesh":
        return Mesh(*self[:3], np.full_like(self.actor_ids, actor_id))

    def select(self, kept: np.ndarray | slice) -> "Mesh":
        return Mesh(*(column[kept] for column in self))

    def with_room(self, count: int) -> "Mesh":
        """A copy with this many triangles, of which the last are not yet written."""
        spare = count - len(self.tags)
        return join([self, Mesh(*(np.empty((spare, *c.shape[1:]), c.dtype) for c in self))])


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes) or [_painted(np.zeros((0, 3, 3)), (0, 0, 0), Material.PLAIN)]
    return Mesh(*map(np.concatenate, zip(*parts, strict=True)))


def _painted(triangles: np.ndarray, colour: Rgb, material: int) -> Mesh:
    count = len(triangles)
    paint = np.full((count, 4), (*colour, material), np.uint8)
    labels = np.zeros(count, np.uint8), np.zeros(count, np.uint32)
    return Mesh(triangles.astype(np.float32), paint, *labels)


def _facing(triangles: np.ndarray, outward: ArrayLike, colour: Rgb, material: int) -> Mesh:
    u, v = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    normals = u[:, _NEXT] * v[:, _LAST] - u[:, _LAST] * v[:, _NEXT]  # np.cross is slow to start
    backwards = (normals * np.asarray(outward)).sum(axis=1) < 0
    triangles = np.where(backwards[:, None, None], triangles[:, ::-1], triangles)
    return _painted(triangles[(normals**2).sum(axis=1) > 1e-14], colour, material)


def _strip(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    a, b, c, d = first[:-1], first[1:], second[1:], second[:-1]
    return np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1)])


def _fan(ring: np.ndarray) -> np.ndarray:
    return np.stack([np.broadcast_to(ring[0], ring[2:].shape), ring[1:-1], ring[2:]], axis=1)


def ribbon(
    first: np.ndarray, second: np.ndarray, colour: Rgb, material: int, outward: ArrayLike = UP
) -> Mesh:
    """The surface between two polylines. `outward` is one direction, or one for each point."""
    directions = np.broadcast_to(outward, first.shape)[:-1]
    return _facing(_strip(first, second), np.tile(directions, (2, 1)), colour, material)


def quads(corners_m: np.ndarray, outward: Vector, colour: Rgb, material: int) -> Mesh:
    """Separate faces, as (N, 4, 3) corners."""
    triangles = corners_m[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)
    return _facing(triangles, outward, colour, material)


def polygon(ring: ArrayLike, outward: Vector, colour: Rgb, material: int = Material.PLAIN) -> Mesh:
    return _facing(_fan(np.asarray(ring, dtype=float)), outward, colour, material)


def loft(
    first: np.ndarray, second: np.ndarray, colour: Rgb, material: int = Material.PLAIN
) -> Mesh:
    """The convex solid between two rings of equal length."""
    sides = _strip(np.vstack([first, first[:1]]), np.vstack([second, second[:1]]))
    triangles = np.concatenate([sides, _fan(first), _fan(second)])
    centre = (first.mean(axis=0) + second.mean(axis=0)) / 2
    return _facing(triangles, triangles.mean(axis=1) - centre, colour, material)


def rectangle(back_m: float, front_m: float, half_width_m: float, z_m: float) -> np.ndarray:
    xs, sides = (back_m, front_m, front_m, back_m), (-1, -1, 1, 1)
    return np.array([(x, side * half_width_m, z_m) for x, side in zip(xs, sides, strict=True)])


def circle(centre_m: Vector, radius_m: float, axis: int, corners: int = 8) -> np.ndarray:
    """A regular polygon around one of the three axes."""
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    flat = radius_m * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.asarray(np.insert(flat, axis, 0.0, axis=1) + centre_m)


_CUBE = loft(rectangle(-1, 1, 1, -1), rectangle(-1, 1, 1, 1), (0, 0, 0)).triangles_m


def box(centre_m: Vector, half_size_m: Vector, colour: Rgb, material: int = Material.PLAIN) -> Mesh:
    return _painted(_CUBE * half_size_m + centre_m, colour, material)
