"""The server's state: the current episode, its clock and its streams."""

import gc
import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from pilot_sim.errors import SimulatorError
from pilot_sim.protocol import wire
from pilot_sim.protocol.world_state import WorldState
from pilot_sim.releases import INSTALLED, Release
from pilot_sim.scene.scene import Scene
from pilot_sim.sensors.base import Moment, Sensor
from pilot_sim.towns import Towns
from pilot_sim.world.actors import Actor
from pilot_sim.world.boxes import BoundingBox
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.streaming import Streaming
from pilot_sim.world.town import Town
from pilot_sim.world.world import World

FREE_RUNNING_DT_S = 0.05  # until a client sets a step; it is the leaderboard's 20 Hz
SENT_TOWN = "OpenDriveMap"  # what the client loads after it has sent a town of its own
Kind = TypeVar("Kind", bound=Actor)
Subscriber = Callable[[bytes], None]


class WorldSettings(NamedTuple):
    synchronous: bool = False
    no_rendering: bool = False
    fixed_dt_s: tuple[bool] | tuple[bool, float] = (False,)
    substepping: bool = True
    max_substep_s: float = 0.01
    max_substeps: int = 10
    max_culling_m: float = 0.0
    deterministic_ragdolls: bool = True
    tile_stream_m: float = 3000.0
    actor_active_m: float = 2000.0
    spectator_as_ego: bool = True

    @property
    def dt_s(self) -> float:
        return self.fixed_dt_s[-1] if self.fixed_dt_s[0] else FREE_RUNNING_DT_S


class Simulation:
    def __init__(
        self, towns: Towns, first_town: str, seed: int = 0, release: Release = INSTALLED
    ) -> None:
        self.towns, self._seed = towns, seed
        self.release = release
        self.settings = WorldSettings()
        self.frame = 0
        self.episode_id = time.time_ns() // 1000
        self.stream_port = 0
        self.traffic_managers: dict[int, str] = {}  # host by port
        self.departed_boxes: dict[int, BoundingBox] = {}
        self.sent_town: Town | None = None
        self._subscribers: dict[int, list[Subscriber]] = defaultdict(list)
        self._actor_ids = itertools.count(1)
        self._next_episode: tuple[Town, bool] | None = None
        self._begin(Town(towns.file(first_town)))
        self.tick()

    def actor(self, actor_id: int, kind: type[Kind]) -> Kind:
        actor = self.world.actors.get(actor_id)
        if not isinstance(actor, kind):
            raise SimulatorError(f"no {kind.__name__} has the id {actor_id}")
        self.world.wake(actor)  # a call may be about to change it
        return actor

    def is_dormant(self, actor: Actor) -> bool:
        is_awake = actor.id in self.world.awake_actors
        return actor.is_dormant if is_awake else self.streaming.is_far(actor)

    def describe(self, actor: Actor) -> wire.Wire:
        is_sensor = isinstance(actor, Sensor)
        token = wire.stream_token(actor.id, self.stream_port) if is_sensor else b""
        return wire.encode_actor(actor, self.release, token)

    def read_town(self, name: str) -> Town:
        name = name.rpartition("/")[2]
        if name == SENT_TOWN and self.sent_town:
            return self.sent_town
        current = self.world.town
        return current if name in ("", current.name) else Town(self.towns.file(name))

    def schedule_episode(self, town: Town, reset_settings: bool) -> None:
        """The change waits for a tick: only a new id on the stream resets the Traffic Manager."""
        self._next_episode = (town, reset_settings)

    def tick(self) -> None:
        change, self._next_episode = self._next_episode, None
        if change:
            town, reset_settings = change
            self._begin(town)
            self.episode_id += 1
            if reset_settings:
                self.settings = WorldSettings()
        self.frame += 1
        settings = self.settings
        self.world.advance(settings.dt_s)
        self.streaming.update(
            settings.actor_active_m, settings.tile_stream_m, settings.spectator_as_ego
        )
        state = self._state.encode(self.episode_id, self.settings.dt_s, bool(change))
        self._world_message = self._message(self.release.world_state_type, Pose3d(), state)
        for actor in self.world.awake_actors.values():
            if isinstance(actor, Sensor):
                actor.advance(self.settings.dt_s)
        for stream_id, subscribers in list(self._subscribers.items()):
            for message in self._messages_now(stream_id):
                for send in list(subscribers):
                    send(message)

    def subscribe(self, stream_id: int, send: Subscriber) -> None:
        """A subscription can arrive after the tick that it awaits, so it gets the current frame."""
        self._subscribers[stream_id].append(send)
        for message in self._messages_now(stream_id):
            send(message)

    def unsubscribe(self, stream_id: int, send: Subscriber) -> None:
        self._subscribers[stream_id].remove(send)
        if not self._subscribers[stream_id]:
            del self._subscribers[stream_id]

    def _begin(self, town: Town) -> None:
        self.world = World(town, self._seed, self._actor_ids)
        self.scene, self.streaming = Scene(self.world), Streaming(self.world)
        self._state = WorldState(self.world, self.streaming)
        self.departed_boxes.clear()
        gc.collect()  # the last town is held by cycles, and is large

    def _messages_now(self, stream_id: int) -> list[bytes]:
        if stream_id == wire.WORLD_STREAM:
            return [self._world_message]
        sensor = self.world.actors.get(stream_id)
        if not isinstance(sensor, Sensor) or not sensor.is_due:
            return []
        payloads = sensor.measure(Moment(self.world, self.scene, self.settings.dt_s, self.release))
        return [self._message(sensor.stream_type, sensor.tick_pose, p) for p in payloads]

    def _message(self, kind: int, pose: Pose3d, payload: bytes) -> bytes:
        return wire.stream_message(kind, self.frame, self.world.time_s, pose, payload)
