"""Reads the world log that `hosted/world_logging.py` wrote of a drive."""

import json
import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pilot_core.errors import InputError, first_fault
from pilot_core.files import write_whole
from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption
from pilot_core.settings import Settings
from pilot_eval.hosted.nearby import LIGHT_TYPE
from pilot_eval.hosted.notes import VENUE_FILE, WORLD_FILE, ActorState
from pilot_eval.hosted.world_logging import GZIP_WBITS, STEPS_PER_UNIT, WORLD_LOG_FORMAT

# The columns of an `ActorState`.
PLACE_COLUMNS = slice(0, 3)
ANGLE_COLUMNS = slice(3, 6)
VELOCITY_COLUMNS = slice(6, 9)
SMOOTH_COLUMNS = slice(0, 9)  # the others hold their value until the next frame

TELEPORT_ABOVE_MPS = 100.0  # a scenario has put the actor there, and it was never in between


class Venue(Settings):
    """Where a drive took place."""

    town: str
    scenery_seed: int | None  # known only of an embedded server that the run started itself
    maps: list[Path]

    def write(self, folder: Path) -> None:
        write_whole(folder / VENUE_FILE, self.model_dump_json(indent=2).encode())


class LoggedActor(Settings):
    id: int
    type_id: str
    attributes: dict[str, str]
    centre_m: tuple[float, float, float]  # of its box, in its own frame
    half_size_m: tuple[float, float, float]  # a signal's box is its trigger volume

    @property
    def is_signal(self) -> bool:
        return self.type_id.startswith("traffic.")

    @property
    def is_light(self) -> bool:
        return self.type_id == LIGHT_TYPE


class Sighting(NamedTuple):
    """One actor at one time."""

    actor: LoggedActor
    state: ActorState
    # Over the step to the next frame. Only `WorldLog.at` works them out.
    acceleration_mps2: tuple[float, float, float] = (0.0, 0.0, 0.0)
    yaw_rate_dps: float = 0.0

    @property
    def box_pose(self) -> Pose:
        """The middle of its box."""
        origin = Pose(self.state.x_m, self.state.y_m, math.radians(self.state.yaw_deg))
        x_m, y_m = origin.to_parent(self.actor.centre_m[:2]).tolist()
        return Pose(x_m, y_m, origin.yaw_rad)

    @property
    def velocity_mps(self) -> np.ndarray:
        return np.array([self.state.vx_mps, self.state.vy_mps])

    @property
    def speed_mps(self) -> float:
        return math.hypot(self.state.vx_mps, self.state.vy_mps)


@dataclass(frozen=True)
class Visit:
    """An actor's unbroken stay within range. It has a row only where its state changed."""

    actor: LoggedActor
    frames: np.ndarray
    rows: np.ndarray  # each is an `ActorState`
    last_frame: int

    def rows_at(self, frames: np.ndarray | int) -> np.ndarray:
        return np.asarray(self.rows[np.searchsorted(self.frames, frames, "right") - 1])

    def at(self, frame: int) -> Sighting:
        return Sighting(self.actor, ActorState(*self.rows_at(frame).tolist()))

    def after(self, frame: int, since_s: float, step_s: float) -> Sighting:
        """On its way from a frame to the next, which is `step_s` later."""
        row, next_row = self.rows_at(np.array([frame, frame + 1]))
        change = next_row - row
        if not change.any() or math.hypot(*change[PLACE_COLUMNS]) > TELEPORT_ABOVE_MPS * step_s:
            return Sighting(self.actor, ActorState(*row.tolist()))
        change[ANGLE_COLUMNS] = (change[ANGLE_COLUMNS] + 180) % 360 - 180
        row[SMOOTH_COLUMNS] += since_s / step_s * change[SMOOTH_COLUMNS]
        rates = ActorState(*(change / step_s).tolist())
        acceleration_mps2 = (rates.vx_mps, rates.vy_mps, rates.vz_mps)
        return Sighting(self.actor, ActorState(*row.tolist()), acceleration_mps2, rates.yaw_deg)


@dataclass(frozen=True)
class WorldLog:
    venue: Venue
    ego_id: int
    route_m: np.ndarray  # (N, 3): the dense route that the agent was given
    route_yaws_deg: np.ndarray
    route_options: list[RoadOption]
    times_s: np.ndarray  # of the frames, on the clock of track.jsonl
    weathers: list[tuple[float, ...]]  # for each frame, in CARLA's order on the wire
    visits: list[Visit]

    @cached_property
    def ego(self) -> Visit:
        return next(visit for visit in self.visits if visit.actor.id == self.ego_id)

    @cached_property
    def ego_rows(self) -> np.ndarray:
        """An `ActorState` for every frame."""
        return self.ego.rows_at(np.arange(len(self.times_s)))

    def frame_at(self, time_s: float) -> int:
        """The last one that is not later, or else the first."""
        return max(int(np.searchsorted(self.times_s, time_s + 1e-4, "right")) - 1, 0)

    def visits_at(self, frame: int) -> list[Visit]:
        firsts, lasts = self._spans
        return [self.visits[n] for n in np.flatnonzero((firsts <= frame) & (frame <= lasts))]

    def at(self, time_s: float) -> dict[int, Sighting]:
        """Every actor in range, by id. Outside the log's times, all are as at its nearer end."""
        moment = self._moment(time_s)
        return {visit.actor.id: visit.after(*moment) for visit in self.visits_at(moment[0])}

    def ego_at(self, time_s: float) -> Sighting:
        return self.ego.after(*self._moment(time_s))

    def _moment(self, time_s: float) -> tuple[int, float, float]:
        """As `Visit.after` takes it."""
        frame = self.frame_at(time_s)
        since_s = max(time_s - float(self.times_s[frame]), 0.0)
        return frame, since_s, float(np.ptp(self.times_s[frame : frame + 2]))

    @cached_property
    def _spans(self) -> np.ndarray:
        return np.array([(visit.frames[0], visit.last_frame) for visit in self.visits]).T


def read_world_log(folder: Path) -> WorldLog | None:
    """Of a route's folder. There is none if the drive never began, or is an earlier release's."""
    if not (folder / WORLD_FILE).exists():
        return None
    try:
        entries = _entries(folder / WORLD_FILE)
        if (header := next(entries, None)) is None:
            return None
        if header["format"] != WORLD_LOG_FORMAT:
            raise InputError(f"{folder / WORLD_FILE} needs a newer carla-pilot.")
        venue = Venue.model_validate_json((folder / VENUE_FILE).read_bytes())
        times_s, weathers, visits = _frames(entries)
        route = np.array(header["route"], float).reshape(-1, 5)
        options = [RoadOption(int(value)) for value in route[:, 4]]
        ego_id = header["ego_id"]
    except (OSError, ValueError, LookupError, TypeError, zlib.error) as error:
        raise InputError(f"The world log in {folder} is damaged: {first_fault(error)}") from error
    if not times_s:
        return None
    return WorldLog(
        venue, ego_id, route[:, :3], route[:, 3], options, np.array(times_s), weathers, visits
    )


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    """A process that was killed leaves no end of the stream, and perhaps half of a last line."""
    text = zlib.decompressobj(GZIP_WBITS).decompress(path.read_bytes())
    return map(json.loads, text.split(b"\n")[:-1])


def _frames(
    entries: Iterable[dict[str, Any]],
) -> tuple[list[float], list[tuple[float, ...]], list[Visit]]:
    times_s, weathers, visits = list[float](), list[tuple[float, ...]](), list[Visit]()
    actors, changes = dict[int, LoggedActor](), dict[int, list[list[int]]]()

    def end_visit(actor_id: int, last_frame: int) -> None:
        table = np.array(changes.pop(actor_id)).reshape(-1, 1 + len(ActorState._fields))
        rows = table[:, 1:].cumsum(axis=0) / STEPS_PER_UNIT
        visits.append(Visit(actors[actor_id], table[:, 0].copy(), rows, last_frame))

    for frame, entry in enumerate(entries):
        times_s.append(entry["time_s"])
        weathers.append(tuple(entry["weather"]) if "weather" in entry else weathers[-1])
        actors |= {met["id"]: LoggedActor(**met) for met in entry.get("met", ())}
        for actor_id in entry.get("left", ()):
            end_visit(actor_id, frame - 1)
        for actor_id, *steps in entry.get("changed", ()):
            changes.setdefault(actor_id, []).append([frame, *steps])
    for actor_id in list(changes):
        end_visit(actor_id, len(times_s) - 1)
    return times_s, weathers, visits
