"""What went wrong on a drive, in plain words, with its place and its time."""

import re
from typing import NamedTuple

import numpy as np

from pilot_core.infractions import MINIMUM_SPEED, place_in
from pilot_core.wording import in_kmh
from pilot_eval.report.impacts import NEW_IMPACT_AFTER_S, Impact, impact_with, impacts_in
from pilot_eval.report.signal_words import passing_words
from pilot_eval.report.waiting import longest_wait, wait_words
from pilot_eval.report.witnessed import Witnessed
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

# Where these end a drive or cost it points, the cause is the place where the car waited longest.
SLOW_INFRACTIONS = ("vehicle_blocked", "route_timeout", "scenario_timeouts")
SLOW_ENDINGS = ("TickRuntime", results.GAME_TIME_IS_UP)
SIGNAL_INFRACTIONS = ("red_light", "stop_infraction")

OFF_ITS_LINE_M = 0.8  # from the route; a car that is farther has a wheel outside its lane
PUSHED_WITHIN_S = 5.0  # of a collision; a car that leaves its line later has driven off it
APPROACH_TICKS = 4  # a collision's speed is the highest in these, since it may be noted late

_OBJECT = re.compile(r"type=([\w.-]+)(?: and id=(\d{1,10}))?")


class Event(NamedTuple):
    text: str
    place_m: tuple[float, float] | None = None
    time_s: float | None = None
    reason: str = ""  # whole sentences, worked out from the world log
    other_id: int | None = None  # of the actor that the ego collided with
    is_wait: bool = False  # its time is then that at which the ego got stuck


def events_of(drive: Drive, witnessed: Witnessed) -> list[Event]:
    """With the collisions that the evaluator did not count, since they often explain the rest."""
    ticks, log = witnessed.ticks, witnessed.log
    impacts = list(impacts_in(log)) if log else []
    events = [
        _event(kind, message, witnessed, impacts)
        for kind, messages in drive.faults.items()
        for message in messages
    ]
    ending = drive.status.removeprefix("Failed - ")
    if ending in ENDING_PHRASES:
        text = ": ".join(filter(None, (ENDING_PHRASES[ending], drive.agent_error)))
        event = _at(text, ticks, _last_stop(ticks))
        events.append(_with_wait(event, witnessed) if ending in SLOW_ENDINGS else event)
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
    events += [_uncounted(impact) for impact in impacts if not _is_among(impact, events)]
    return sorted(events, key=lambda event: np.inf if event.time_s is None else event.time_s)


def _event(kind: str, message: str, witnessed: Witnessed, impacts: list[Impact]) -> Event:
    event, ticks = Event(PHRASES.get(kind, message)), witnessed.ticks
    if place_m := place_in(message):
        # Messages give no time, so take the first moment that the car was nearest to the place.
        apart_m = np.linalg.norm(ticks[:, track.POSITION] - place_m, axis=1)
        nearest = np.flatnonzero(apart_m <= apart_m.min(initial=np.inf) + SAME_SPOT_M)
        time_s = float(ticks[nearest[0], track.TIME]) if len(ticks) else None
        event = event._replace(place_m=place_m, time_s=time_s)
    if hit := _OBJECT.search(message):
        return _collision(event, hit[1], int(hit[2] or 0), witnessed)
    if kind == OUTSIDE_LANES:
        shares = "".join(f" for {share:g}% of the way" for share in percentages([message]))
        return _outside_lanes(event.text + shares, witnessed, impacts)
    if kind == "route_timeout":
        event = _at(event.text, ticks, _last_stop(ticks))
    if kind in SLOW_INFRACTIONS:
        return _with_wait(event, witnessed)
    is_signal = kind in SIGNAL_INFRACTIONS
    if is_signal and witnessed.log and place_m and (how := passing_words(witnessed.log, place_m)):
        return event._replace(time_s=how[0], reason=how[1])
    return event


def _collision(event: Event, type_id: str, actor_id: int, witnessed: Witnessed) -> Event:
    log, text = witnessed.log, f"{event.text} ({type_id})"
    if log and event.place_m and (impact := impact_with(log, actor_id, event.place_m)):
        text = text.replace("Hit", "Was hit by", 1) if impact.ego_was_hit else text
        return Event(text, event.place_m, impact.time_s, impact.words, actor_id)
    if event.time_s is None:
        return event._replace(text=text)
    speeds_mps = witnessed.ticks[: witnessed.tick_at(event.time_s) + 1, track.SPEED]
    reason = f"The ego was driving at {in_kmh(speeds_mps[-APPROACH_TICKS:].max())}."
    return event._replace(text=text, reason=reason, other_id=actor_id)


def _is_among(impact: Impact, events: list[Event]) -> bool:
    times_s = (event.time_s for event in events if event.other_id == impact.other.actor.id)
    return any(abs((time_s or 0.0) - impact.time_s) < NEW_IMPACT_AFTER_S for time_s in times_s)


def _uncounted(impact: Impact) -> Event:
    actor = impact.other.actor
    kind = "vehicle" if actor.type_id.startswith("vehicle.") else "pedestrian"
    text = f"{'Was hit by' if impact.ego_was_hit else 'Touched'} a {kind} ({actor.type_id})"
    reason = f"{impact.words} The evaluator did not count this collision."
    return Event(text, impact.place_m, impact.time_s, reason, actor.id)


def _outside_lanes(text: str, witnessed: Witnessed, impacts: list[Impact]) -> Event:
    """The message gives no place. It is taken to be where the car was farthest from its route."""
    ticks, astray_m = witnessed.ticks, witnessed.astray_m
    if not len(ticks):
        return Event(text)
    # An evaluator lets a car cut a corner, or change lanes early or late.
    in_lane_m = astray_m * witnessed.is_told_to_keep_lane
    farthest = int((in_lane_m if in_lane_m.max() > OFF_ITS_LINE_M else astray_m).argmax())
    left_line = int(np.flatnonzero(astray_m[: farthest + 1] < OFF_ITS_LINE_M).max(initial=0))
    reason = f"The ego got {astray_m[farthest]:.1f} m away from its route."
    since_s, until_s = ticks[left_line, track.TIME] - PUSHED_WITHIN_S, ticks[farthest, track.TIME]
    if earlier := [impact for impact in impacts if since_s <= impact.time_s <= until_s]:
        first = min(earlier, key=lambda impact: impact.time_s)
        text += " after being hit" if first.ego_was_hit else " after a collision"
        reason += f" That followed the collision at {first.time_s:.1f} s."
    return _at(text, ticks, farthest)._replace(reason=reason)


def _with_wait(event: Event, witnessed: Witnessed) -> Event:
    if not witnessed.log or not len(witnessed.ticks):
        return event
    if not (wait := longest_wait(witnessed.ticks)):
        return event._replace(reason="The ego never stood for long.")
    start = _at(event.text, witnessed.ticks, witnessed.tick_at(wait.start_s))
    return start._replace(reason=wait_words(witnessed, witnessed.log, wait), is_wait=True)


def _last_stop(ticks: np.ndarray) -> int:
    return int(np.flatnonzero(ticks[:, track.SPEED] > STANDING_MPS).max(initial=0))


def _at(text: str, ticks: np.ndarray, index: int) -> Event:
    if not len(ticks):
        return Event(text)
    x_m, y_m = ticks[index, track.POSITION].tolist()
    return Event(text, (x_m, y_m), float(ticks[index, track.TIME]))
