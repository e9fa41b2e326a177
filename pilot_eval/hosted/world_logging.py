"""Writes the world log: all that is needed to draw a drive's surroundings again.

docs/replay.md describes the format, and `runs/world_log.py` reads it.
"""

from __future__ import annotations

import json
import operator
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Tuple

import carla
import numpy as np

from pilot_core.actor_boxes import body_box, trigger_box, xyz
from pilot_eval.hosted.nearby import LIGHT_TYPE, Nearby
from pilot_eval.hosted.notes import WORLD_FILE, ActorState
from pilot_eval.hosted.open_doors import watch_doors

RoutePoint = Tuple[carla.Transform, Any]  # with a member of any evaluator's `RoadOption`

WORLD_LOG_FORMAT = 1
TICKS_PER_LOGGED_FRAME = 2  # hard braking strays only 1 cm from a straight line between two
FRAMES_PER_SURVEY = 10  # of the weather, and of what never moves
STEPS_PER_UNIT = 100  # states are whole centimetres and hundredths of a degree
GZIP_WBITS = 31  # tells zlib to use gzip's header
HAND_BRAKE_BELOW_MPS = 0.1  # it marks a parked car, so a moving one is not asked
KEPT_ATTRIBUTES = ("color", "role_name", "base_type", "special_type", "mesh_path")
WEATHER_PARAMETERS = (
    *("cloudiness", "precipitation", "precipitation_deposits", "wind_intensity"),
    *("sun_azimuth_angle", "sun_altitude_angle", "fog_density", "fog_distance", "fog_falloff"),
    *("wetness", "scattering_intensity", "mie_scattering_scale", "rayleigh_scattering_scale"),
    "dust_storm",
)  # in their order on the wire


class WorldLogger:
    def __init__(self, folder: Path, ego: carla.Vehicle, route: Iterable[RoutePoint]) -> None:
        self._ego_id, self._world = ego.id, ego.get_world()
        self._nearby, self._open_doors = Nearby(self._world), watch_doors()
        # Not `gzip`, whose finaliser would end the file from any process that the agent forks.
        self._packer = zlib.compressobj(wbits=GZIP_WBITS)
        self._file = (folder / WORLD_FILE).open("wb")
        self._ticks = 0
        self._described: set[int] = set()
        self._written: dict[int, list[int]] = {}  # the last state of each actor that is in range
        self._last_states: dict[int, ActorState] = {}
        self._fixed: dict[int, ActorState] = {}
        self._lights: list[carla.TrafficLight] = []
        self._weather: list[float] = []
        points = [
            [
                *_rounded(xyz(at.location)),
                round(at.rotation.yaw, 2),
                getattr(option, "value", option),
            ]
            for at, option in route
        ]
        self._write({"format": WORLD_LOG_FORMAT, "ego_id": ego.id, "route": points})

    def add_tick(self, time_s: float) -> None:
        frame, ticks_past = divmod(self._ticks, TICKS_PER_LOGGED_FRAME)
        self._ticks += 1
        if ticks_past or self._file.closed:
            return
        try:
            self._add_frame(time_s, surveys=frame % FRAMES_PER_SURVEY == 0)
        except RuntimeError as error:  # the server's; if it has died, the evaluator will find out
            print(f"The world log ends at {time_s:.1f} s, and the drive goes on: {error}")
            self.close()

    def close(self) -> None:
        if not self._file.closed:
            with self._file:
                self._file.write(self._packer.flush())

    def _add_frame(self, time_s: float, surveys: bool) -> None:
        snapshot = self._world.get_snapshot()
        ego = snapshot.find(self._ego_id)
        if ego is None:  # the evaluator ends such a drive in its own way
            return
        here = ego.get_transform().location
        actors = self._survey(snapshot, here) if surveys else []
        loose = list(self._nearby.loose(snapshot, here))
        actors += [actor for actor, _ in loose]
        met = [_description(actor) for actor in actors if actor.id not in self._described]
        self._described.update(description["id"] for description in met)
        states = {**self._fixed_states(), **self._loose_states(loose)}
        left = [actor_id for actor_id in self._written if actor_id not in states]
        for actor_id in left:
            del self._written[actor_id]
        weather = self._new_weather() if surveys else None
        news = {"weather": weather, "met": met, "changed": self._changes(states), "left": left}
        self._write({"time_s": round(time_s, 4), **{k: v for k, v in news.items() if v}})

    def _new_weather(self) -> list[float] | None:
        now, before = self._world.get_weather(), self._weather
        self._weather = [round(getattr(now, name), 4) for name in WEATHER_PARAMETERS]
        return self._weather if self._weather != before else None

    def _survey(self, snapshot: carla.WorldSnapshot, here: carla.Location) -> list[carla.Actor]:
        fixed = self._nearby.survey(snapshot, here)
        self._fixed = {
            actor.id: self._fixed.get(actor.id) or ActorState(*_pose(snapshot.find(actor.id)))
            for actor in fixed
        }
        self._lights = [actor for actor in fixed if actor.type_id == LIGHT_TYPE]
        return fixed

    def _fixed_states(self) -> dict[int, ActorState]:
        for light in self._lights:
            state, colour = self._fixed[light.id], int(light.state)
            if colour != state.lamps:
                self._fixed[light.id] = state._replace(lamps=colour)
        return self._fixed

    def _loose_states(
        self, loose: list[tuple[carla.Actor, carla.ActorSnapshot]]
    ) -> dict[int, ActorState]:
        lamps, states = self._world.get_vehicles_light_states(), {}
        for actor, now in loose:
            actor_id, velocity = now.id, now.get_velocity()
            stands = isinstance(actor, carla.Vehicle) and velocity.length() < HAND_BRAKE_BELOW_MPS
            states[actor_id] = ActorState(
                *_pose(now),
                vx_mps=velocity.x,
                vy_mps=velocity.y,
                vz_mps=velocity.z,
                lamps=int(lamps.get(actor_id, 0)),
                hand_brake=stands and actor.get_control().hand_brake,
                doors=self._open_doors.get(actor_id, 0),
            )
        return states

    def _changes(self, states: dict[int, ActorState]) -> list[list[int]]:
        """Each row is an id, and what to add to its last state. Small numbers pack well."""
        ids = [n for n, state in states.items() if state is not self._last_states.get(n)]
        self._last_states = states
        values = np.array([states[actor_id] for actor_id in ids], float)
        steps = np.rint(STEPS_PER_UNIT * np.where(np.isfinite(values), values, 0.0))
        changes = []
        for actor_id, row in zip(ids, steps.astype(int).tolist()):
            before, self._written[actor_id] = self._written.get(actor_id), row
            if row != before:
                changes.append([actor_id, *(map(operator.sub, row, before) if before else row)])
        return changes

    def _write(self, entry: dict[str, Any]) -> None:
        """Each line reaches the disk whole and readable, so a killed drive leaves its log."""
        line = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
        self._file.write(self._packer.compress(line) + self._packer.flush(zlib.Z_SYNC_FLUSH))
        self._file.flush()


def _pose(now: carla.ActorSnapshot) -> tuple[float, float, float, float, float, float]:
    transform = now.get_transform()
    at, turn = transform.location, transform.rotation
    return at.x, at.y, at.z, turn.pitch, turn.yaw, turn.roll


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(value, 3) for value in values]


def _description(actor: carla.Actor) -> dict[str, Any]:
    """A signal's box is its trigger volume, which lies on the lanes that it governs."""
    box = trigger_box(actor) if isinstance(actor, carla.TrafficSign) else body_box(actor)
    return {
        "id": actor.id,
        "type_id": actor.type_id,
        "attributes": {k: v for k, v in actor.attributes.items() if k in KEPT_ATTRIBUTES},
        "centre_m": _rounded(box.centre_m),
        "half_size_m": _rounded(box.half_size_m),
    }
