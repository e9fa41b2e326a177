"""Painted triangles, and the few solids that everything is modelled from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from simulator.world.pose import Pose, Vector
from simulator.world.tags import Tag

Rgb = tuple[int, int, int]
PLAIN, GRAINY, FACADE, GLOWING = range(4)  # materials
UP: Vector = (0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Mesh:
    """A triangle (a, b, c) is seen only from the side that (b - a) x (c - a) points to."""

    triangles_m: np.ndarray  # (N, 3, 3) float32
    paint: np.ndarray  # (N, 4) uint8: red, green, blue, material
    tags: np.ndarray  # (N,) uint8
    actor_ids: np.ndarray  # (N,) uint32; 0 for scenery

    def placed(self, pose: Pose) -> "Mesh":
        matrix = pose.matrix().astype(np.float32)
        points = self.triangles_m.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
        return Mesh(points.reshape(-1, 3, 3), self.paint, self.tags, self.actor_ids)

    def tagged(self, tag: Tag) -> "Mesh":
        """Parts that already have a tag, such as a rider, keep it."""
        return replace(self, tags=np.where(self.tags, self.tags, np.uint8(tag)))

    def of_actor(self, actor_id: int) -> "Mesh":
        return replace(self, actor_ids=np.full_like(self.actor_ids, actor_id))

    def select(self, kept: np.ndarray) -> "Mesh":
        return Mesh(self.triangles_m[kept], self.paint[kept], self.tags[kept], self.actor_ids[kept])


def join(meshes: Iterable[Mesh]) -> Mesh:
    parts = list(meshes) or [_painted(np.zeros((0, 3, 3)), (0, 0, 0), PLAIN)]
    return Mesh(
        np.concatenate([part.triangles_m for part in parts]),
        np.concatenate([part.paint for part in parts]),
        np.concatenate([part.tags for part in parts]),
        np.concatenate([part.actor_ids for part in parts]),
    )


def _painted(triangles: np.ndarray, colour: Rgb, material: int) -> Mesh:
    count = len(triangles)
    paint = np.full((count, 4), (*colour, material), np.uint8)
    labels = np.zeros(count, np.uint8), np.zeros(count, np.uint32)
    return Mesh(triangles.astype(np.float32), paint, *labels)


def _facing(triangles: np.ndarray, outward: ArrayLike, colour: Rgb, material: int) -> Mesh:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    backwards = (normals * np.asarray(outward)).sum(axis=1) < 0
    triangles = np.where(backwards[:, None, None], triangles[:, ::-1], triangles)
    return _painted(triangles[np.linalg.norm(normals, axis=1) > 1e-7], colour, material)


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


def polygon(ring: ArrayLike, outward: Vector, colour: Rgb, material: int = PLAIN) -> Mesh:
    return _facing(_fan(np.asarray(ring, dtype=float)), outward, colour, material)


def loft(first: np.ndarray, second: np.ndarray, colour: Rgb, material: int = PLAIN) -> Mesh:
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


def box(centre_m: Vector, half_size_m: Vector, colour: Rgb, material: int = PLAIN) -> Mesh:
    x, y, z = half_size_m
    bottom, top = (rectangle(-x, x, y, height) + centre_m for height in (-z, z))
    return loft(bottom, top, colour, material)
