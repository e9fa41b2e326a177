"""One episode: a town, its actors, and the step that moves them."""

from collections.abc import Iterator

from simulator.errors import SimulatorError
from simulator.world import doors
from simulator.world.actors import Actor, Body, Vehicle
from simulator.world.catalogue import Blueprint
from simulator.world.contacts import Contact, Grid, collide, penetration
from simulator.world.pose import Pose
from simulator.world.scenery import fixture
from simulator.world.signals import Signal, TrafficLight, build_signals
from simulator.world.town import Town
from simulator.world.weather import Weather

LONGEST_REACH_M = 5.0  # no body's corner is farther from its origin
MOST_ACTORS = 10_000
POLE_HALF_SIZE_M = (0.07, 0.07, 1.6)


class World:
    def __init__(self, town: Town, scenery: list[Actor], actor_ids: Iterator[int]) -> None:
        self.town = town
        self.weather = Weather()
        self.time_s = 0.0
        self.actors: dict[int, Actor] = {}
        self.contacts: list[Contact] = []
        self._actor_ids = actor_ids
        self.spectator = Actor(Blueprint("spectator"), {}, Pose())
        self.signals = build_signals(town)
        for actor in (self.spectator, *self.signals):
            self._register(actor)
        self._built_in_ids = set(self.actors)
        self.lights = [signal for signal in self.signals if isinstance(signal, TrafficLight)]
        self.light_groups = list(dict.fromkeys(light.group for light in self.lights))
        self._fixtures: Grid[Actor] = Grid()
        self._signals: Grid[Signal] = Grid()
        poles = [fixture("static.pole", signal.pose, POLE_HALF_SIZE_M) for signal in self.signals]
        for item in (*scenery, *poles):
            self._fixtures.add(item, item.pose, sum(item.half_size_m[:2]) + LONGEST_REACH_M)
        for signal in self.signals:
            self._signals.add(signal, signal.triggers[0], 2 * signal.half_size_m[0] + 8.0)

    def spawn(self, actor: Actor) -> None:
        if len(self.actors) >= MOST_ACTORS:
            raise SimulatorError(f"the world is full: it holds at most {MOST_ACTORS} actors")
        if actor.parent and actor.parent.parent and actor.parent.parent.parent:
            raise SimulatorError("attachments go at most two actors deep")
        if isinstance(actor, Body) and actor.parent is None:
            others = (*self._solids(), *self._fixtures.near(actor.pose))
            if any(penetration(actor, other) for other in others):
                raise SimulatorError("Spawn failed because of collision at spawn position")
        self._register(actor)

    def destroy(self, actor: Actor) -> None:
        if actor.id in self._built_in_ids:
            raise SimulatorError(f"{actor.blueprint.type_id} is part of the town")
        for child in self.actors.values():
            if child.parent is actor:
                child.pose, child.parent = child.world_pose(), None
        del self.actors[actor.id]

    def signal_governing(self, vehicle: Vehicle) -> Signal | None:
        return next((s for s in self._signals.near(vehicle.pose) if s.governs(vehicle)), None)

    def advance(self, dt_s: float) -> None:
        self.time_s += dt_s
        for group in self.light_groups:
            group.advance(dt_s)
        for actor in self.actors.values():
            if isinstance(actor, Body) and actor.movable:
                actor.advance(self.town, dt_s)
        earlier, self.contacts = self.contacts, []
        solids = sorted(self._solids(), key=lambda actor: actor.pose.x)
        for index, actor in enumerate(solids):
            for other in solids[index + 1 :]:
                if other.pose.x - actor.pose.x > 2 * LONGEST_REACH_M:
                    break
                self.contacts += collide(actor, other, earlier)
            for other in self._fixtures.near(actor.pose):
                self.contacts += collide(actor, other, earlier)
        for car in solids:
            if isinstance(car, Vehicle) and car.open_doors:
                self.contacts += _door_contacts(car, solids, earlier)
        for actor in self.actors.values():
            actor.end_tick()

    def _solids(self) -> list[Actor]:
        return [actor for actor in self.actors.values() if actor.solid and actor.parent is None]

    def _register(self, actor: Actor) -> None:
        actor.id = next(self._actor_ids)
        self.actors[actor.id] = actor


def _door_contacts(car: Vehicle, solids: list[Actor], earlier: list[Contact]) -> Iterator[Contact]:
    """An open door stops whatever drives into it, and that counts as hitting its car."""
    for door in sorted(car.open_doors):
        pose = car.pose.compose(doors.open_pose(door, car.half_size_m))
        panel = fixture("static.door", pose, doors.HALF_SIZE_M)
        touching = [c._replace(other=panel) for c in earlier if c.other is car]
        for other in solids:
            if other is not car and (felt := collide(other, panel, touching)):
                yield from (felt[0]._replace(other=car), felt[1]._replace(actor=car))
