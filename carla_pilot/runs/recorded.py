"""One drive of a finished or interrupted run, opened to be played again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_collection.episodes.clip import InfractionMark, TakenDecision
from pilot_core.errors import InputError, first_fault
from pilot_eval.hosted.notes import DRIVE_LOG_FILE, SENSORS_FILE, TRACK_FILE, Tick
from pilot_eval.report.reasons import Event, events_of
from pilot_eval.report.witnessed import Witnessed
from pilot_eval.runs.job import OUTCOME_FILE, route_folder
from pilot_eval.runs.processes import read_log
from pilot_eval.runs.world_log import WorldLog
from pilot_eval.scoring.files import RUN_FILE, Declaration
from pilot_eval.scoring.records import Drive

MOST_LISTED_IDS = 12


@dataclass(frozen=True)
class RecordedDrive:
    folder: Path
    witnessed: Witnessed
    log: WorldLog
    sensors: list[dict[str, Any]]  # as the agent asked for them
    events: list[Event]  # none, if the drive was interrupted before it had a result

    @classmethod
    def of_run(cls, run: Path, route_id: str | None, repetition: int = 0) -> "RecordedDrive":
        """A run of one route needs no id."""
        declared = declaration_of(run)
        ids = declared.route_ids
        if route_id not in ids and not (route_id is None and len(ids) == 1):
            known = ", ".join(ids[:MOST_LISTED_IDS]) + " and more" * (len(ids) > MOST_LISTED_IDS)
            fault = "Give --route." if route_id is None else f"There is no route {route_id!r}."
            raise InputError(f"{fault} {run} has the routes {known}.")
        if repetition >= declared.repetitions:
            last = declared.repetitions - 1
            raise InputError(f"The last --repetition of {run} is {last}. They count from 0.")
        route_id = route_id or ids[0]
        folder = route_folder(run, ids.index(route_id) * declared.repetitions + repetition)
        if not folder.is_dir():
            raise InputError(f"Route {route_id} has not been driven in {run}.")
        return cls.of_folder(folder)

    @classmethod
    def of_folder(cls, folder: Path) -> "RecordedDrive":
        witnessed = Witnessed.read(folder)
        if not len(witnessed.ticks):
            raise InputError(f"The drive in {folder} never began: its {TRACK_FILE} has no tick.")
        if not witnessed.log:
            raise InputError(
                f"{folder} has no log of the actors and lights, so it cannot be replayed. Earlier "
                "releases of carla-pilot wrote none. Drive the route again, with another --out."
            )
        try:
            sensors = json.loads(read_log(folder / SENSORS_FILE) or "[]")
            outcome = read_log(folder / OUTCOME_FILE)
            drive = Drive.model_validate(json.loads(outcome)["record"]) if outcome else None
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"A file in {folder} is damaged: {first_fault(error)}") from error
        events = events_of(drive, witnessed) if drive else []
        return cls(folder, witnessed, witnessed.log, sensors, events)

    @property
    def marks(self) -> list[InfractionMark]:
        return [
            InfractionMark(at_s, self.tick_at(at_s)[1:3], f"{event.text}. {event.reason}".strip())
            for event in self.events
            if (at_s := event.time_s) is not None
        ]

    def tick_at(self, time_s: float) -> Tick:
        return Tick(*self.witnessed.ticks[self.witnessed.tick_at(time_s)].tolist())

    def decisions_at(self, times_s: list[float]) -> Iterator[TakenDecision | None]:
        """The learned agent's latest at each of some rising times. Other agents log none."""
        entries = self._logged_decisions()
        latest, upcoming = next(entries, None), next(entries, None)
        for time_s in times_s:
            while upcoming and upcoming["time_s"] <= time_s + 1e-3:
                latest, upcoming = upcoming, next(entries, None)
            if latest is None:
                yield None
                continue
            ego = self.log.at(latest["time_s"])[self.log.ego_id]
            yield TakenDecision(latest, latest["time_s"], ego.box_pose)

    def _logged_decisions(self) -> Iterator[dict[str, Any]]:
        """By the line, since a long drive's log has hundreds of megabytes."""
        if not (path := self.folder / DRIVE_LOG_FILE).exists():
            return
        with path.open("rb") as lines:
            try:
                # A process that was killed may have left half of a last line.
                whole = (line for line in lines if b'"term_weights"' in line and line[-1:] == b"\n")
                yield from map(json.loads, whole)
            except ValueError as error:
                raise InputError(f"{path} is damaged: {first_fault(error)}") from error


def declaration_of(run: Path) -> Declaration:
    try:
        return Declaration.model_validate_json((run / RUN_FILE).read_bytes())
    except OSError as error:
        raise InputError(f"{run} is not the folder of a run: it has no {RUN_FILE}.") from error
    except ValueError as error:
        raise InputError(
            f"{run / RUN_FILE} is not that of a drive: {first_fault(error)}"
        ) from error
