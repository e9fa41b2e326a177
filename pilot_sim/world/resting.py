"""Props that have come to rest. Nothing can push a prop, so only a client's call moves it again."""

from collections.abc import Iterator, Sequence

from pilot_sim.world.actors import REST, Actor, RigidBody
from pilot_sim.world.contacts import LONGEST_REACH_M
from pilot_sim.world.grid import Grid, cells_within
from pilot_sim.world.pose import Pose3d

SOLID_CELL_M = 16.0  # smaller than a tile, since a body is tested against every prop in its cell


def lies_still(actor: Actor) -> bool:
    return (
        type(actor) is RigidBody
        and actor.parent is None
        and not actor.is_dormant  # it may yet have to fall
        and actor.velocity_mps == actor.acceleration_mps2 == REST
        and actor.tick_pose == actor.earlier_pose
    )


class RestingProps:
    def __init__(self) -> None:
        self.props: dict[Actor, Pose3d] = {}  # and where each lies
        self.changes = 0
        self._tiles: Grid[Actor] = Grid()
        self._solids: Grid[Actor] = Grid(SOLID_CELL_M)

    def add(self, prop: Actor) -> None:
        at = self.props[prop] = prop.tick_pose
        self._tiles.add(prop, at.x, at.y)
        if prop.solid:
            self._solids.add(prop, at.x, at.y, prop.radius_m + LONGEST_REACH_M)
        self.changes += 1

    def remove(self, prop: Actor) -> None:
        at = self.props.pop(prop)
        self._tiles.remove(prop, at.x, at.y)
        if prop.solid:
            self._solids.remove(prop, at.x, at.y, prop.radius_m + LONGEST_REACH_M)
        self.changes += 1

    def solids_near(self, pose: Pose3d) -> Sequence[Actor]:
        """All that a body there could touch."""
        return self._solids.near(pose.x, pose.y)

    def around(self, pose: Pose3d, reach_m: float) -> Iterator[Actor]:
        for tile in cells_within(pose.x, pose.y, reach_m):
            yield from self._tiles.in_cell(tile)
