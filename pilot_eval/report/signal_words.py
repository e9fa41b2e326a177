"""Says how the ego passed the light or the sign that it is blamed for."""

import numpy as np

from pilot_core.wording import in_kmh
from pilot_eval.hosted.notes import ActorState
from pilot_eval.runs.world_log import VELOCITY_COLUMNS, Visit, WorldLog

STATE_NAMES = ("red", "yellow", "green", "off", "unknown")  # by CARLA's `TrafficLightState`
RED_STATE, GREEN_STATE = STATE_NAMES.index("red"), STATE_NAMES.index("green")
LAMPS_COLUMN = ActorState._fields.index("lamps")

SAME_POLE_M = 1.0  # a message gives the signal's own place
AT_TRIGGER_M = 4.0  # past the nearest that the ego comes; the line lies about this far on
JUDGED_WITHIN_S = 3.0  # the evaluator looks when the car's tail crosses, after its middle has


def passing_words(log: WorldLog, place_m: tuple[float, float]) -> tuple[float, str] | None:
    """When the ego passed the signal that stands at a place, and how."""
    signals = (
        visit
        for visit in log.visits
        if visit.actor.is_signal and np.linalg.norm(visit.rows[0, :2] - place_m) < SAME_POLE_M
    )
    passes = [(*_nearest_frames(log, signal), signal) for signal in signals]
    if not passes:
        return None
    _, frames, signal = min(passes, key=lambda found: found[0])
    speeds_mps = np.linalg.norm(log.ego_rows[frames, VELOCITY_COLUMNS], axis=1)
    time_s = float(log.times_s[frames[-1]])
    if not signal.actor.is_light:
        return time_s, f"The ego's lowest speed at the sign was {in_kmh(speeds_mps.min())}."
    crossed = f"The ego crossed the line at {in_kmh(speeds_mps[-1])}"
    return time_s, f"{crossed}{_since_red(log, signal, time_s)}."


def _nearest_frames(log: WorldLog, signal: Visit) -> tuple[float, np.ndarray]:
    """How near the ego came to a signal's trigger, and the frames of its stay there."""
    frames = np.arange(signal.frames[0], signal.last_frame + 1)
    trigger_m = signal.at(signal.last_frame).box_pose.position_m
    apart_m = np.linalg.norm(log.ego_rows[frames, :2] - trigger_m, axis=1)
    near = np.flatnonzero(apart_m < np.hypot(apart_m.min(), AT_TRIGGER_M))
    stays = np.split(near, np.flatnonzero(np.diff(near) > 1) + 1)
    return float(apart_m.min()), frames[min(stays, key=lambda stay: apart_m[stay].min())]


def _since_red(log: WorldLog, light: Visit, crossed_s: float) -> str:
    changes_s, is_red = log.times_s[light.frames], light.rows[:, LAMPS_COLUMN] == RED_STATE
    now = int(np.searchsorted(changes_s, crossed_s, "right")) - 1
    if is_red[now]:
        at_least = "at least " * (now == 0)  # it was red when it came into range
        return f", when the light had been red for {at_least}{crossed_s - changes_s[now]:.1f} s"
    turns_red = is_red[now + 1 : now + 2].any() and changes_s[now + 1] < crossed_s + JUDGED_WITHIN_S
    return ", and the light turned red before its tail was across" if turns_red else ""
