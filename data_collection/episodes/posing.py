"""Labelled frames that need no driving: the car and all around it are simply put in place."""

import math
import random
from dataclasses import replace
from typing import Literal, TypeVar, get_args

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from agent.sensor_path import SensorPath
from data_collection.dataset.records import EgoTick
from data_collection.episodes.extras import Extras, ObjectKind, line_pose, put
from data_collection.episodes.grounds import Grounds
from data_collection.episodes.sensing import LocalSensors
from data_collection.episodes.situations import FREE_DRIVING, Drawn
from data_collection.expert.planning import Expert
from data_collection.expert.signals import SEEN_WITHIN_M
from data_collection.expert.speed import CALM
from data_collection.expert.world_reader import WorldReader
from data_collection.recorder import Recorder
from data_collection.routes.weather import WeatherKind, weather_of_kind
from pilot_core.frames import Pose
from pilot_core.settings import Settings
from pilot_eval.builtin.weather import weather_at
from pilot_sim.looks.look import Look
from pilot_sim.world.signals import Colour
from planner.control import Controller
from planner.localisation import Motion
from policy.rig import Rig

SignalKind = Literal["green", "yellow", "red", "stop_sign", "none"]
Key = TypeVar("Key")

# Where each kind of signal is found.
AT_LIGHTS = "PriorityAtJunction"
AT_A_STOP_SIGN = "VanillaNonSignalizedTurnEncounterStopsign"
LIGHT_COLOURS: dict[SignalKind, Colour] = {
    "green": Colour.GREEN,
    "yellow": Colour.YELLOW,
    "red": Colour.RED,
}

# How the car stands in its lane, as standard deviations.
OFF_CENTRE_SPREAD_M = 0.35
ASKEW_SPREAD_RAD = 0.05
STANDING_CHANCE = 0.25


class Posing(Settings):
    """The shares that posed frames have. Each set of them may add up to anything."""

    signals: dict[SignalKind, NonNegativeFloat] = dict.fromkeys(get_args(SignalKind), 1.0)
    objects: dict[ObjectKind, NonNegativeFloat] = dict.fromkeys(get_args(ObjectKind), 1.0)
    weathers: dict[WeatherKind, NonNegativeFloat] = dict.fromkeys(get_args(WeatherKind), 1.0)
    # The stop line and the object each lie anywhere between these, evenly.
    nearest_m: float = Field(
        default=5.0, ge=3
    )  # from the car's centre, so just clear of its bumper
    farthest_m: PositiveFloat = 36.0
    varied_looks: float = Field(default=0.0, ge=0, le=1)  # the share that has a look of its own

    @model_validator(mode="after")
    def _can_be_drawn(self) -> "Posing":
        if not all(any(shares.values()) for shares in (self.signals, self.objects, self.weathers)):
            raise ValueError("signals, objects and weathers each need a share above zero")
        if not self.nearest_m <= self.farthest_m <= 45:
            raise ValueError("nearest_m must not exceed farthest_m, nor that 45")
        return self

    @property
    def sites(self) -> dict[str, float]:
        """The share of each kind of route."""
        shares = dict.fromkeys((AT_LIGHTS, AT_A_STOP_SIGN, FREE_DRIVING), 0.0)
        for signal, share in self.signals.items():
            others = AT_A_STOP_SIGN if signal == "stop_sign" else FREE_DRIVING
            shares[AT_LIGHTS if signal in LIGHT_COLOURS else others] += share
        return {site: share for site, share in shares.items() if share}


def drawn_by_share(shares: dict[Key, float], rng: random.Random) -> Key:
    return rng.choices(list(shares), list(shares.values()))[0]


class Poser:
    """The frames of one place, in their order along its route."""

    def __init__(
        self, grounds: Grounds, drawn: Drawn, posing: Posing, cars: int, rng: random.Random
    ) -> None:
        self._posing, self._rng, self._route, traced = posing, rng, drawn.route, drawn.traced
        self._world = world = grounds.restart(traced, None)
        self._car = world.place_ego()
        self._dense = grounds.data.dense_route(traced)
        self._reader = WorldReader(world, self._dense)
        self._reader.meet_new_actors(world)
        self._extras = Extras(grounds, world, self._reader.line, cars, rng)
        self._length_m, self._is_free = float(traced.along_m[-1]), drawn.family == FREE_DRIVING

    def places_m(self, count: int) -> list[float]:
        """Along the route. There are none if it does not suit."""
        lines_m, posing = [line.along_m for line in self._reader.stop_lines()], self._posing
        if self._is_free:
            clear_m = [
                along_m
                for along_m in range(int(self._length_m - posing.farthest_m))
                if not any(0 < line_m - along_m < SEEN_WITHIN_M for line_m in lines_m)
            ]
            # A short stretch, since each new place costs the building of its scenery.
            return sorted(
                self._rng.choices(clear_m[: round(posing.farthest_m)], k=count * bool(clear_m))
            )
        if not lines_m or lines_m[0] < posing.farthest_m:
            return []
        apart_m = (self._rng.uniform(posing.nearest_m, posing.farthest_m) for _ in range(count))
        return sorted(lines_m[0] - distance_m for distance_m in apart_m)

    def record(
        self, places_m: list[float], recorder: Recorder, rig: Rig, top_speed_mps: float
    ) -> None:
        world, car = self._world, self._car
        mounted = LocalSensors(car, recorder.specs(), self._rng.randrange(2**31))
        sensors = SensorPath(rig, self._dense)
        recorder.start(self._reader)
        recorder.mount_label_cameras()
        for index, along_m in enumerate(places_m):
            pose, speed_mps = self._arrange(along_m, top_speed_mps)
            motion = Motion(speed_mps, since_standstill_m=self._rng.uniform(0, 10) * speed_mps)
            world.inner.time_s = time_s = float(index)
            for is_observed in (False, True):  # the LiDAR's two half turns
                world.tick_sensors()
                sensors.place(mounted.read(is_observed, True), time_s, pose, motion)

            world.send_pictures()
            seen, controller = self._reader.snapshot(world.frame), Controller()
            decision = Expert(self._reader.line, top_speed_mps, start_m=along_m).decide(seen)
            controller.follow(decision.plan, pose, time_s)
            control = controller.step(pose, speed_mps, time_s)
            tick = EgoTick.of(world.frame, time_s, pose, speed_mps, control)
            recorder.add_lone_frame(index, tick, sensors, seen, decision)
        recorder.close()

    def _arrange(self, along_m: float, top_speed_mps: float) -> tuple[Pose, float]:
        rng, posing, line, body = self._rng, self._posing, self._reader.line, self._car.body
        weather = weather_of_kind(drawn_by_share(posing.weathers, rng), rng)
        self._world.set_weather(weather_at(replace(self._route, weathers=[weather]), 0.0))
        is_varied, look_seed = rng.random() < posing.varied_looks, rng.randrange(2**32)
        self._world.set_look(Look.drawn(look_seed) if is_varied else None)
        self._set_lights()
        ahead_m = rng.uniform(posing.nearest_m, posing.farthest_m)
        lines_m = (stop.along_m - along_m for stop in self._reader.stop_lines())
        room_m = min([ahead_m, *(apart_m for apart_m in lines_m if apart_m > 0)])
        fastest_mps = min(math.sqrt(2 * CALM.braking_mps2 * room_m), top_speed_mps)
        speed_mps = rng.uniform(0, fastest_mps) * (rng.random() > STANDING_CHANCE)
        body.pose = line_pose(line, along_m, rng.gauss(0, OFF_CENTRE_SPREAD_M))
        body.pose.yaw_deg += math.degrees(rng.gauss(0, ASKEW_SPREAD_RAD))
        put(body, body.pose, speed_mps)
        self._extras.arrange(body.pose, drawn_by_share(posing.objects, rng), along_m + ahead_m)
        return Pose(body.pose.x, body.pose.y, math.radians(body.pose.yaw_deg)), speed_mps

    def _set_lights(self) -> None:
        """The route's light shows its drawn colour, and the rest agree with that."""
        rng, signals, ours = self._rng, self._posing.signals, self._reader.first_light_id()
        shares = {colour: signals.get(name, 0.0) for name, colour in LIGHT_COLOURS.items()}
        colour = drawn_by_share(shares, rng) if any(shares.values()) else Colour.RED
        for group in self._world.inner.light_groups:
            own = [phase for phase in group.phases if any(light.id == ours for light in phase)]
            others = [phase for phase in group.phases if phase not in own]
            lit, shown = rng.choice([*others, []]), rng.choice(list(shares))
            if own and colour != Colour.RED:
                lit, shown = own[0], colour
            for light in group.lights:
                light.colour = shown if light in lit else Colour.RED
