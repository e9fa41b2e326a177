"""The server's world behind the calls of `carla.World`, with no client in between."""

from __future__ import annotations  # the classes of `carla` have no `|`

import fnmatch
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import carla
import numpy as np

from data_collection.episodes.local_actors import (
    LocalActor,
    LocalVehicle,
    bounding_box_of,
    pose3d_of,
    wrapped,
)
from pilot_core.clock import TICK_S
from pilot_eval.builtin.route_drive import EGO_BLUEPRINT
from pilot_sim.errors import SimulatorError
from pilot_sim.looks.look import Look
from pilot_sim.scene.scene import Scene
from pilot_sim.sensors.base import Moment, Sensor
from pilot_sim.sensors.camera import CameraSensor
from pilot_sim.sensors.collision import CollisionSensor
from pilot_sim.spawning import default_texts, new_actor
from pilot_sim.world.actors import Actor
from pilot_sim.world.boxes import level_box
from pilot_sim.world.catalogue import BLUEPRINTS, PAINTS
from pilot_sim.world.grid import Cell
from pilot_sim.world.signals import SignalActor
from pilot_sim.world.weather import Weather
from pilot_sim.world.world import World

# The client's names for the fields of `Weather`, in their order.
WEATHER_NAMES = [field.replace("_deg", "_angle").removesuffix("_m") for field in Weather._fields]


class LocalAttribute(NamedTuple):
    text: str
    recommended_values: tuple[str, ...]

    def as_str(self) -> str:
        return self.text


class LocalBlueprint:
    def __init__(self, type_id: str) -> None:
        self.id, self.texts = type_id, dict(default_texts(type_id))

    def has_attribute(self, name: str) -> bool:
        return name in self.texts

    def get_attribute(self, name: str) -> LocalAttribute:
        text = self.texts[name]
        return LocalAttribute(text, PAINTS if name == "color" else (text,))

    def set_attribute(self, name: str, text: str) -> None:
        self.texts[name] = text


class LocalLibrary:
    def find(self, type_id: str) -> LocalBlueprint:
        return LocalBlueprint(type_id)

    def filter(self, pattern: str) -> list[LocalBlueprint]:
        return list(map(LocalBlueprint, _type_ids_like(pattern)))


@cache
def _type_ids_like(pattern: str) -> list[str]:
    return fnmatch.filter(BLUEPRINTS, pattern)


class LocalActors(list[LocalActor]):
    def filter(self, pattern: str) -> LocalActors:
        return LocalActors(actor for actor in self if fnmatch.fnmatchcase(actor.type_id, pattern))


class LocalCollision(NamedTuple):
    other_actor: LocalActor


class LocalImage(NamedTuple):
    frame: int
    height: int
    width: int
    raw_data: np.ndarray


class LocalWorld:
    """It serves as its own snapshot too.

    Sensors stay out of the server's world, since they cost nothing until they are read.
    """

    def __init__(
        self, inner: World, scene: Scene, signals: Iterable[SignalActor], tiles: Iterable[Cell] = ()
    ) -> None:
        """Callers see only these `signals` and the parked cars of these `tiles`, of thousands."""
        self._parked = inner.scenery.parked_cars.by_roads_of(tiles)
        self.inner, self.frame = inner, 0
        self._moment = Moment(inner, scene, TICK_S)
        self._actors = {signal.id: wrapped(self, signal) for signal in signals}
        self._sensors: list[tuple[LocalActor, Sensor]] = []

    def get_map(self) -> carla.Map:
        return self.inner.town.map

    def get_blueprint_library(self) -> LocalLibrary:
        return LocalLibrary()

    def set_weather(self, weather: carla.WeatherParameters) -> None:
        self.inner.weather = Weather(*(getattr(weather, name) for name in WEATHER_NAMES))

    def set_look(self, look: Look | None) -> None:
        self._moment = replace(self._moment, look=look)

    def get_weather(self) -> carla.WeatherParameters:
        return carla.WeatherParameters(**dict(zip(WEATHER_NAMES, self.inner.weather, strict=True)))

    def spawn_actor(
        self,
        blueprint: LocalBlueprint,
        transform: carla.Transform,
        attach_to: LocalActor | None = None,
    ) -> LocalActor:
        body = new_actor(blueprint.id, pose3d_of(transform), blueprint.texts)
        body.parent = attach_to.body if attach_to else None
        if isinstance(body, Sensor):
            self._sensors.append((actor := LocalActor(self, body), body))
            body.id = len(self._sensors)  # it seeds a camera's rain
            return actor
        return self._add(body)

    def place(self, blueprint: LocalBlueprint, transform: carla.Transform) -> LocalActor:
        """With no physics, and so with no test for room, for which scenery must be built."""
        body = new_actor(blueprint.id, pose3d_of(transform), blueprint.texts)
        body.set_physics(False)
        return self._add(body)

    def place_ego(self) -> LocalVehicle:
        """At the origin, for its caller to move."""
        blueprint = LocalBlueprint(EGO_BLUEPRINT)
        blueprint.set_attribute("role_name", "hero")
        car = self.place(blueprint, carla.Transform())
        assert isinstance(car, LocalVehicle)
        return car

    def _add(self, body: Actor) -> LocalActor:
        self.inner.spawn(body)
        self._actors[body.id] = wrapped(self, body)
        return self._actors[body.id]

    def try_spawn_actor(
        self, blueprint: LocalBlueprint, transform: carla.Transform
    ) -> LocalActor | None:
        try:
            return self.spawn_actor(blueprint, transform)
        except SimulatorError:
            return None

    def forget(self, actor: LocalActor) -> None:
        if isinstance(actor.body, Sensor):
            actor.stop()
        else:
            self.inner.destroy(self._actors.pop(actor.id).body)

    def catch_up(self) -> None:
        """With actors that were added to the server's world, or removed, by other means."""
        inner = self.inner
        for actor_id in self._actors.keys() - inner.actors.keys():
            self._actors.pop(actor_id).is_alive = False
        for actor_id in sorted(inner.loose_actors.keys() - self._actors.keys()):
            self._actors[actor_id] = wrapped(self, inner.actors[actor_id])

    def get_actors(self, ids: Iterable[int] | None = None) -> LocalActors:
        return LocalActors(self if ids is None else filter(None, map(self._actors.get, ids)))

    def get_level_bbs(self, label: carla.CityObjectLabel) -> list[carla.BoundingBox]:
        """Unlike CARLA's, it leaves out the actors, which a caller would only have to weed out."""
        parked = self._parked if label == carla.CityObjectLabel.Car else ()
        return [bounding_box_of(level_box(car)) for car in parked]

    def tick(self) -> int:
        self.inner.advance(TICK_S)
        self.tick_sensors()
        return self.frame

    def tick_sensors(self) -> None:
        """The part of a tick that moves nothing."""
        self.frame += 1
        for actor, sensor in self._sensors:
            sensor.advance(TICK_S)
            if self.inner.contacts and actor.listener and isinstance(sensor, CollisionSensor):
                for contact in self.inner.contacts:
                    if contact.actor is sensor.parent:
                        actor.listener(LocalCollision(LocalActor(self, contact.other)))

    def read(self, actor: LocalActor) -> np.ndarray:
        """A sensor's measurement of this tick."""
        sensor = actor.body
        assert isinstance(sensor, Sensor)
        sensor.follow_parent()
        return sensor.read(self._moment)

    def send_pictures(self) -> None:
        """To the listeners of cameras, which get none on other ticks."""
        for actor, sensor in self._sensors:
            if actor.listener and isinstance(sensor, CameraSensor):
                pixels = self.read(actor)
                actor.listener(LocalImage(self.frame, len(pixels), pixels.shape[1], pixels))

    def get_snapshot(self) -> LocalWorld:
        return self

    def has_actor(self, actor_id: int) -> bool:
        return actor_id in self._actors

    def find(self, actor_id: int) -> LocalActor:
        return self._actors[actor_id]

    def __iter__(self) -> Iterator[LocalActor]:
        return iter(self._actors.values())

    def __len__(self) -> int:
        return len(self._actors)
