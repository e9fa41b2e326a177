"""One episode: a town, its actors, and the step that moves them."""

import itertools
from collections.abc import Iterator

from pilot_sim.errors import SimulatorError
from pilot_sim.world.actors import Actor, RigidBody, Vehicle
from pilot_sim.world.blueprint import Blueprint
from pilot_sim.world.contacts import LONGEST_REACH_M, CollisionSolver, Contact, penetration
from pilot_sim.world.grid import Grid
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.resting import RestingProps, lies_still
from pilot_sim.world.scenery import Scenery, fixture
from pilot_sim.world.signal_placement import build_signals
from pilot_sim.world.signals import SignalActor, SpeedSign, TrafficLight
from pilot_sim.world.terrain import Terrain
from pilot_sim.world.town import Town
from pilot_sim.world.weather import Weather

MOST_ACTORS = 10_000  # each is in every tick's message, so a runaway client would slow the rest
POLE_HALF_SIZE_M = (0.07, 0.07, 1.6)  # the part of a signal that a car can hit
SIGNAL_CELL_M = 16.0  # smaller than a tile, since each tick a car tests every signal in its cell

LONGEST_MOVE_HALF_LENGTHS = 0.9  # in one step; under 1, so that no body skips another
MOST_STEPS = 200  # in one tick, so that an absurd speed cannot stall the server


class World:
    def __init__(self, town: Town, seed: int, actor_ids: Iterator[int]) -> None:
        self.town, self.seed = town, seed
        self.terrain = Terrain(town)
        self.scenery = Scenery(town, self.terrain, seed)
        self.weather = Weather()
        self.time_s = 0.0
        self.contacts: list[Contact] = []
        self._actor_ids = actor_ids
        self.signals = build_signals(town)
        self.lights = [signal for signal in self.signals if isinstance(signal, TrafficLight)]
        self.light_groups = list(dict.fromkeys(light.group for light in self.lights))
        self._poles: Grid[Actor] = Grid(SIGNAL_CELL_M)
        self._triggers: Grid[SignalActor] = Grid(SIGNAL_CELL_M)
        for signal in self.signals:
            signal.id, pose, trigger = next(actor_ids), signal.pose, signal.triggers[0]
            if signal.has_pole:
                pole = fixture("static.pole", pose, POLE_HALF_SIZE_M)
                self._poles.add(pole, pose.x, pose.y, LONGEST_REACH_M)
            self._triggers.add(signal, trigger.x, trigger.y, 2 * signal.half_size_m[0] + 8.0)
        self.actors: dict[int, Actor] = {signal.id: signal for signal in self.signals}
        self.loose_actors: dict[int, Actor] = {}  # all but the signals
        # A long route leaves thousands of parked meshes behind it, which must cost a tick nothing.
        self.awake_actors: dict[int, Actor] = {}  # the loose ones, but for props that lie still
        self.carried_actors: dict[int, Actor] = {}  # their owner moves them, in place of physics
        self.resting = RestingProps()
        self.restarts = 0
        self.spectator = Actor(Blueprint("spectator"), {}, Pose3d())
        self.spawn(self.spectator)

    def spawn(self, actor: Actor) -> None:
        if len(self.loose_actors) >= MOST_ACTORS:
            raise SimulatorError(f"the world is full: it holds at most {MOST_ACTORS} actors")
        if actor.parent and actor.parent.parent and actor.parent.parent.parent:
            raise SimulatorError("attachments go at most two actors deep")
        if actor.movable and isinstance(actor, RigidBody):
            actor.ground = self.terrain.ground_at(actor.pose.x, actor.pose.y, actor.pose.z)
            if any(penetration(actor, o) for o in (*self._solids(), *self._fixtures_near(actor))):
                raise SimulatorError("Spawn failed because of collision at spawn position")
        actor.id = next(self._actor_ids)
        self.actors[actor.id] = self.loose_actors[actor.id] = self.awake_actors[actor.id] = actor

    def restart(self) -> None:
        """Empty it, and start its clock and its ids again. The lights go on as they were."""
        for actor in list(self.loose_actors.values()):
            if actor is not self.spectator:
                self.destroy(actor)
        self._actor_ids = itertools.count(self.spectator.id + 1)
        self.weather, self.time_s, self.contacts = Weather(), 0.0, []
        self.restarts += 1

    def carry(self, actor: Actor) -> None:
        """It is still seen and still solid, but a tick no longer touches it."""
        self.wake(actor)
        actor.simulates_physics = False
        self.carried_actors[actor.id] = self.awake_actors.pop(actor.id)

    def wake(self, actor: Actor) -> None:
        """Call it before changing a prop, which may be at rest."""
        if actor in self.resting.props:
            self.resting.remove(actor)
            self.awake_actors[actor.id] = actor

    def destroy(self, actor: Actor) -> None:
        if actor.id not in self.loose_actors or actor is self.spectator:
            raise SimulatorError(f"{actor.blueprint.type_id} is part of the town")
        self.wake(actor)
        if self.carried_actors.pop(actor.id, None):
            self.awake_actors[actor.id] = actor
        for child in self.awake_actors.values():
            if child.parent is actor:
                child.pose, child.parent = child.world_pose(), None
        del self.actors[actor.id], self.loose_actors[actor.id], self.awake_actors[actor.id]

    def actors_around(self, pose: Pose3d, reach_m: float) -> Iterator[Actor]:
        """All the loose ones within reach, and some that are not."""
        moving = self.awake_actors.values(), self.carried_actors.values()
        return itertools.chain(*moving, self.resting.around(pose, reach_m))

    def signal_stopping(self, vehicle: Vehicle) -> SignalActor | None:
        near = self._triggers.near(vehicle.pose.x, vehicle.pose.y)
        return next((s for s in near if not isinstance(s, SpeedSign) and s.governs(vehicle)), None)

    def advance(self, dt_s: float) -> None:
        self.time_s += dt_s
        for group in self.light_groups:
            group.advance(dt_s)
        actors = list(self.awake_actors.values())
        bodies = [
            a
            for a in actors
            if isinstance(a, RigidBody) and a.simulates_physics and not (a.parent or a.is_dormant)
        ]
        solids, collisions = self._solids(), CollisionSolver(self.contacts)
        # In one step no body moves by more than most of its half length, so none skips another.
        moves = [body.half_lengths_per_s() * dt_s for body in bodies if body.is_pushable]
        steps = min(1 + int(max(moves, default=0.0) / LONGEST_MOVE_HALF_LENGTHS), MOST_STEPS)
        for _ in range(steps):
            for body in bodies:
                body.advance(self.terrain, dt_s / steps)
            collisions.resolve(solids, self._fixtures_near, dt_s / steps)
        self.contacts = list(collisions.contacts.values())
        for actor in actors:
            actor.end_tick()
            if lies_still(actor):
                self.resting.add(self.awake_actors.pop(actor.id))
            if isinstance(actor, Vehicle):
                for sign in self._triggers.near(actor.pose.x, actor.pose.y):
                    if isinstance(sign, SpeedSign) and sign.governs(actor):
                        actor.speed_limit_kmh = sign.limit_kmh

    def _solids(self) -> list[Actor]:
        return [a for a in self.awake_actors.values() if a.solid and not (a.parent or a.is_dormant)]

    def _fixtures_near(self, body: RigidBody) -> list[Actor]:
        poles = self._poles.near(body.pose.x, body.pose.y)
        scenery = self.scenery.near(body.pose, body.radius_m) if body.may_touch_scenery() else ()
        x, y, reach_m = body.pose.x, body.pose.y, body.radius_m + LONGEST_REACH_M
        carried = [
            other
            for other in self.carried_actors.values()
            if abs(other.pose.x - x) < reach_m and abs(other.pose.y - y) < reach_m
        ]
        return [*poles, *scenery, *self.resting.solids_near(body.pose), *carried]
