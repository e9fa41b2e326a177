"""What went wrong on a drive, in plain words, with its place and its time."""

import re
from typing import NamedTuple

import numpy as np

from pilot_core.infractions import MINIMUM_SPEED, place_in
from pilot_eval.runs import track
from pilot_eval.scoring import results
from pilot_eval.scoring.records import Drive
from pilot_eval.scoring.rules import OUTSIDE_LANES, percentages

PHRASES = {
    "collisions_pedestrian": "Hit a pedestrian",
    "collisions_vehicle": "Hit a vehicle",
    "collisions_layout": "Hit a fixed object",
    "red_light": "Ran a red light",
    "stop_infraction": "Did not stop at a stop sign",
    OUTSIDE_LANES: "Drove outside its lanes",
    "route_dev": "Left the route",
    "route_timeout": "Ran out of time",
    "vehicle_blocked": "Stood still for too long",
    "yield_emergency_vehicle_infractions": "Did not let an emergency vehicle pass",
    "scenario_timeouts": "Did not get through a scenario in time",
}
# By a record's status, for the endings that no infraction explains.
ENDING_PHRASES = {
    results.SIMULATION_CRASHED: "The server or the evaluator crashed, not the agent",
    results.AGENT_CRASHED: "The agent failed",
    results.AGENT_NOT_SET_UP: "The agent failed while it was being set up",
    results.SENSORS_INVALID: "The evaluator refused the agent's sensors",
    "TickRuntime": "Had not finished after Bench2Drive's 200 s",
    results.GAME_TIME_IS_UP: "Had not finished within --max-game-time",
    "Started": "The evaluator stopped before it had a result",
}

SAME_SPOT_M = 0.3  # a car that creeps on after a crash is still timed by its arrival
STANDING_MPS = 0.1  # the speed below which the leaderboard counts a car as blocked

_OBJECT = re.compile(r"type=([\w.]+)")


class Event(NamedTuple):
    text: str
    place_m: tuple[float, float] | None = None
    time_s: float | None = None


def events_of(drive: Drive, ticks: np.ndarray, line_m: np.ndarray) -> list[Event]:
    """`ticks` and `line_m` are empty for a drive that we did not witness."""
    events = [
        _event(kind, message, ticks, line_m)
        for kind, messages in drive.faults.items()
        for message in messages
    ]
    ending = drive.status.removeprefix("Failed - ")
    if ending in ENDING_PHRASES:
        text = ": ".join(filter(None, (ENDING_PHRASES[ending], drive.agent_error)))
        events.append(_at(text, ticks, _last_stop(ticks)))
    elif not events and not drive.is_success:
        events.append(_at(f"Ended with the status: {drive.status}", ticks, len(ticks) - 1))
    slowest = min(percentages(drive.infractions.get(MINIMUM_SPEED, [])), default=100.0)
    if not events and slowest < 100 and drive.scores.score_penalty < 1:
        events.append(
            Event(f"Lost points for speed alone: at worst {slowest:.0f}% of the traffic's")
        )
    if drive.invalid_controls:
        text = f"Gave controls that are not numbers, on {drive.invalid_controls} ticks"
        events.append(
            _at(text, ticks, int(track.has_invalid_control(ticks).argmax()) if len(ticks) else 0)
        )
    return sorted(events, key=lambda event: np.inf if event.time_s is None else event.time_s)


def _event(kind: str, message: str, ticks: np.ndarray, line_m: np.ndarray) -> Event:
    text, positions_m = PHRASES.get(kind, message), ticks[:, track.POSITION]
    if hit := _OBJECT.search(message):
        text += f" ({hit[1]})"
    if place_m := place_in(message):
        # Messages give no time, so take the first moment that the car was nearest to the place.
        apart_m = np.linalg.norm(positions_m - place_m, axis=1)
        nearest = np.flatnonzero(apart_m <= apart_m.min(initial=np.inf) + SAME_SPOT_M)
        return Event(text, place_m, float(ticks[nearest[0], track.TIME]) if len(ticks) else None)
    if kind == OUTSIDE_LANES:
        text += "".join(f" for {share:g}% of the way" for share in percentages([message]))
        astray_m = [np.linalg.norm(line_m - at, axis=1).min() for at in positions_m[::10]]
        return _at(text, ticks, 10 * int(np.argmax(astray_m or [0])))
    return _at(text, ticks, _last_stop(ticks)) if kind == "route_timeout" else Event(text)


def _last_stop(ticks: np.ndarray) -> int:
    return int(np.flatnonzero(ticks[:, track.SPEED] > STANDING_MPS).max(initial=0))


def _at(text: str, ticks: np.ndarray, index: int) -> Event:
    if not len(ticks):
        return Event(text)
    x_m, y_m = ticks[index, track.POSITION].tolist()
    return Event(text, (x_m, y_m), float(ticks[index, track.TIME]))
