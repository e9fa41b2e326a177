"""Collisions between upright boxes: finding them, and pushing the bodies apart."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pilot_sim.world import doors
from pilot_sim.world.actors import Actor, RigidBody, Vehicle, Walker
from pilot_sim.world.pose import Vector
from pilot_sim.world.scenery import fixture

LONGEST_REACH_M = 5.5  # no body's corner is farther from its origin
MOST_PASSES = 12  # parting two cars can push one into a third
SETTLED_M = 0.005  # an overlap too small to be worth another pass
HURTS_ABOVE_MPS = 3.0  # closing speed; a slower car only pushes a walker aside


class Contact(NamedTuple):
    actor: Actor
    other: Actor
    impulse_ns: Vector


class Penetration(NamedTuple):
    was_inside: bool  # along this normal, before the step
    depth_m: float
    normal_x: float  # points from the second box to the first
    normal_y: float


def penetration(first: Actor, second: Actor, dt_s: float = 0.0) -> Penetration | None:
    """How to part two boxes that overlap: back through the side by which they met."""
    a, b = first.pose, second.pose
    dx, dy = a.x - b.x, a.y - b.y
    if math.hypot(dx, dy) > first.radius_m + second.radius_m:
        return None
    (a_long, a_wide, a_tall), (b_long, b_wide, b_tall) = first.half_size_m, second.half_size_m
    if abs(a.z + first.centre_m[2] - b.z - second.centre_m[2]) >= a_tall + b_tall:
        return None
    (ac, a_s), (bc, b_s) = a.heading(), b.heading()
    (ax, ay, _), (bx, by, _) = first.velocity_mps, second.velocity_mps
    options = []
    for nx, ny in ((ac, a_s), (-a_s, ac), (bc, b_s), (-b_s, bc)):
        reach_m = a_long * abs(ac * nx + a_s * ny) + a_wide * abs(ac * ny - a_s * nx)
        reach_m += b_long * abs(bc * nx + b_s * ny) + b_wide * abs(bc * ny - b_s * nx)
        apart_m = dx * nx + dy * ny
        if abs(apart_m) >= reach_m:
            return None
        before_m = apart_m - ((ax - bx) * nx + (ay - by) * ny) * dt_s
        was_inside = abs(before_m) < reach_m - SETTLED_M
        sign = math.copysign(1.0, apart_m if was_inside else before_m)
        options.append(Penetration(was_inside, reach_m - sign * apart_m, sign * nx, sign * ny))
    return min(options)


class CollisionSolver:
    """One tick's inelastic collisions.

    Bodies keep their speed for the tick in which they first touch. The leaderboard ignores a
    collision at no speed, so an instant stop would make a head-on crash free.
    """

    def __init__(self, earlier: Iterable[Contact]) -> None:
        self._were_touching = {(contact.actor, contact.other) for contact in earlier}
        self.contacts: dict[tuple[Actor, Actor], Contact] = {}

    def resolve(
        self,
        solids: list[Actor],
        fixtures_near: Callable[[RigidBody], Iterable[Actor]],
        dt_s: float,
    ) -> None:
        pairs = list(_pairs(solids, fixtures_near))
        for _ in range(MOST_PASSES if pairs else 0):
            if max([self._part(*pair, dt_s) for pair in pairs], default=0.0) < SETTLED_M:
                break

    def _part(self, first: Actor, second: Actor, owner: Actor, dt_s: float) -> float:
        """Returns how deep they were. `owner` is `second`, or the car whose door that is."""
        if not (overlap := penetration(first, second, dt_s)):
            return 0.0
        _, depth_m, nx, ny = overlap
        yields = [1 / actor.mass_kg if actor.movable else 0.0 for actor in (first, second)]
        (ax, ay, _), (bx, by, _) = first.velocity_mps, second.velocity_mps
        closing_mps = max((bx - ax) * nx + (by - ay) * ny, 0.0)
        lost_mps = closing_mps if (first, owner) in self._were_touching else 0.0
        for actor, share in ((first, yields[0] / sum(yields)), (second, -yields[1] / sum(yields))):
            actor.pose.x += nx * depth_m * share
            actor.pose.y += ny * depth_m * share
            vx, vy, vz = actor.velocity_mps
            actor.velocity_mps = (vx + nx * lost_mps * share, vy + ny * lost_mps * share, vz)
        for actor, other, sign in ((first, owner, 1), (owner, first, -1)):
            impulse_ns = sign * closing_mps / sum(yields)
            felt = Contact(actor, other, (nx * impulse_ns, ny * impulse_ns, 0.0))
            self.contacts.setdefault((actor, other), felt)
            if isinstance(actor, Walker) and isinstance(other, Vehicle):
                actor.is_hurt |= closing_mps > HURTS_ABOVE_MPS and not actor.is_invincible
        return depth_m


def _pairs(
    solids: list[Actor], fixtures_near: Callable[[RigidBody], Iterable[Actor]]
) -> Iterator[tuple[Actor, Actor, Actor]]:
    solids = sorted(solids, key=lambda actor: actor.pose.x)
    for index, actor in enumerate(solids):
        x, y, movable = actor.pose.x, actor.pose.y, actor.movable
        for other in solids[index + 1 :]:
            if other.pose.x - x > 2 * LONGEST_REACH_M:
                break
            if abs(other.pose.y - y) < 2 * LONGEST_REACH_M and (movable or other.movable):
                yield actor, other, other
        if movable and isinstance(actor, RigidBody):
            yield from ((actor, other, other) for other in fixtures_near(actor))
        for door in sorted(actor.open_doors) if isinstance(actor, Vehicle) else ():
            pose = actor.pose.compose(doors.open_pose(door, actor.half_size_m))
            panel = fixture("static.door", pose, doors.HALF_SIZE_M)
            yield from ((o, panel, actor) for o in solids if o is not actor and o.movable)
