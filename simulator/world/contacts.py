"""Collisions between upright boxes: finding them, and pushing the bodies apart."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from simulator.world.actors import Actor
from simulator.world.pose import Pose, Vector

CELL_M = 16.0
Item = TypeVar("Item")


class Contact(NamedTuple):
    actor: Actor
    other: Actor
    impulse_ns: Vector


class Penetration(NamedTuple):
    depth_m: float
    normal_x: float  # points from the second box to the first
    normal_y: float


class Grid(Generic[Item]):
    """Finds the fixed things that may reach a point."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], list[Item]] = defaultdict(list)

    def add(self, item: Item, pose: Pose, reach_m: float) -> None:
        def span(centre_m: float) -> range:
            low, high = (centre_m - reach_m) // CELL_M, (centre_m + reach_m) // CELL_M
            return range(int(low), int(high) + 1)

        for i in span(pose.x):
            for j in span(pose.y):
                self._cells[i, j].append(item)

    def near(self, pose: Pose) -> Sequence[Item]:
        return self._cells.get((int(pose.x // CELL_M), int(pose.y // CELL_M)), ())


def penetration(first: Actor, second: Actor) -> Penetration | None:
    """The shortest horizontal move that separates two boxes, if they overlap."""
    a, b = first.pose, second.pose
    (a_long, a_wide, a_tall), (b_long, b_wide, b_tall) = first.half_size_m, second.half_size_m
    dx, dy = a.x - b.x, a.y - b.y
    if math.hypot(dx, dy) > a_long + a_wide + b_long + b_wide:
        return None
    if abs(a.z + first.centre_m[2] - b.z - second.centre_m[2]) >= a_tall + b_tall:
        return None
    (ac, a_s), (bc, b_s) = a.heading(), b.heading()
    options = []
    for nx, ny in ((ac, a_s), (-a_s, ac), (bc, b_s), (-b_s, bc)):
        reach_m = a_long * abs(ac * nx + a_s * ny) + a_wide * abs(ac * ny - a_s * nx)
        reach_m += b_long * abs(bc * nx + b_s * ny) + b_wide * abs(bc * ny - b_s * nx)
        apart_m = dx * nx + dy * ny
        if abs(apart_m) >= reach_m:
            return None
        sign = math.copysign(1.0, apart_m)
        options.append(Penetration(reach_m - abs(apart_m), sign * nx, sign * ny))
    return min(options)


def collide(first: Actor, second: Actor, earlier: Sequence[Contact]) -> list[Contact]:
    """Resolve an inelastic collision; return it as each of the two bodies feels it.

    Bodies keep their speed for the tick in which they first touch. The leaderboard ignores a
    collision at no speed, so an instant stop would make a head-on crash free.
    """
    if not (first.movable or second.movable) or not (overlap := penetration(first, second)):
        return []
    depth_m, nx, ny = overlap
    yields = [1 / actor.mass_kg if actor.movable else 0.0 for actor in (first, second)]
    (ax, ay, _), (bx, by, _) = first.velocity_mps, second.velocity_mps
    closing_mps = max((bx - ax) * nx + (by - ay) * ny, 0.0)
    was_touching = any(c.actor is first and c.other is second for c in earlier)
    lost_mps, contacts = closing_mps if was_touching else 0.0, []
    for actor, other, sign, give in ((first, second, 1, yields[0]), (second, first, -1, yields[1])):
        share = sign * give / sum(yields)
        actor.pose.x += nx * depth_m * share
        actor.pose.y += ny * depth_m * share
        vx, vy, vz = actor.velocity_mps
        actor.velocity_mps = (vx + nx * lost_mps * share, vy + ny * lost_mps * share, vz)
        impulse_ns = sign * closing_mps / sum(yields)
        contacts.append(Contact(actor, other, (nx * impulse_ns, ny * impulse_ns, 0.0)))
    return contacts
