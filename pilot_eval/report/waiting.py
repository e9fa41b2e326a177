"""Finds where the ego was stuck, and says what it was waiting for."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely

from pilot_core.frames import arc_lengths_m
from pilot_eval.report.bodies import AT_A_STAND_BELOW_MPS, can_meet, footprint, named
from pilot_eval.report.signal_words import GREEN_STATE, STATE_NAMES
from pilot_eval.report.witnessed import Witnessed
from pilot_eval.runs import track
from pilot_eval.runs.world_log import Sighting, WorldLog

STUCK_WITHIN_M = 3.0  # a car that edges forward by less than this is still waiting
SHORTEST_WAIT_S = 5.0
LOOKS_AT_A_WAIT = 40  # spread evenly over it
MENTIONED_SHARE = 0.15  # of the looks; a rarer cause did not keep the car there
WAY_AHEAD_M = 18.0  # from the ego's middle: a driver stops well short of what it must go round
STRAIGHT_AHEAD_M = 4.0  # what stands this near the bumper is in the way, on the route or not
TRAFFIC_AHEAD_S = 3.0  # a body that reaches the ego's way within this is worth waiting for
PRESSED_THROTTLE = 0.2


class Wait(NamedTuple):
    start_s: float
    end_s: float


def longest_wait(ticks: np.ndarray) -> Wait | None:
    if not len(ticks):
        return None
    times_s, driven_m = ticks[:, track.TIME], arc_lengths_m(ticks[:, track.POSITION])
    lasts = np.searchsorted(driven_m, driven_m + STUCK_WITHIN_M, "right") - 1
    first = int((times_s[lasts] - times_s).argmax())
    stands = np.flatnonzero(ticks[first : lasts[first] + 1, track.SPEED] < AT_A_STAND_BELOW_MPS)
    wait = Wait(*times_s[first + stands[[0, -1]]].tolist()) if len(stands) else None
    return wait if wait and wait.end_s - wait.start_s >= SHORTEST_WAIT_S else None


def wait_words(witnessed: Witnessed, log: WorldLog, wait: Wait) -> str:
    way = _way_ahead(witnessed, log, wait)
    looks = (_causes(log, time_s, way) for time_s in np.linspace(*wait, LOOKS_AT_A_WAIT))
    told = [
        f"{cause} {_how_long(count / LOOKS_AT_A_WAIT)}"
        for of_one_kind in zip(*looks, strict=True)
        for cause, count in Counter(of_one_kind).most_common()
        if cause and count >= MENTIONED_SHARE * LOOKS_AT_A_WAIT
    ]
    why = "; ".join(told) or "no vehicle, walker or prop was in its way, and no light held it"
    stood = f"The ego stood for {wait.end_s - wait.start_s:.0f} s"
    return f"{stood}: {why}. {_effort(witnessed, wait)}"


def _causes(log: WorldLog, time_s: float, way: shapely.Polygon) -> tuple[str, str, str]:
    """What stands in the way, the light, and the traffic. Each is empty if it is no cause."""
    bodies = log.at(time_s)
    ego = bodies[log.ego_id]
    others = [body for body in bodies.values() if can_meet(body, ego)]
    movers = [body for body in others if body.speed_mps >= AT_A_STAND_BELOW_MPS]
    blockers = [body for body in others if body not in movers and footprint(body) & way]
    blocker = traffic = ""
    if blockers:
        nearest = min(blockers, key=lambda body: footprint(body).distance(footprint(ego))).actor
        blocker = f"{named(nearest)} ({nearest.type_id}) stood in its way"
    if any(_comes_into(body, ego, way, blockers) for body in movers):
        traffic = "traffic was passing beside that" if blockers else "traffic kept coming"
    lights = (_light_holding(body, ego, way) for body in bodies.values() if body.actor.is_light)
    return blocker, next(filter(None, lights), ""), traffic


def _way_ahead(witnessed: Witnessed, log: WorldLog, wait: Wait) -> shapely.Polygon:
    """The ground that the ego would cover on the next metres of its route, or straight on."""
    ego, line_m = log.ego.at(log.frame_at(wait.end_s)), witnessed.line_m
    here_m = ego.box_pose.position_m
    # A route may pass one place twice, so the pass is told by how far the ego has driven.
    driven_m = arc_lengths_m(log.ego_rows[: log.frame_at(wait.end_s) + 1, :2])[-1]
    along_m, apart_m = arc_lengths_m(line_m), np.linalg.norm(line_m - here_m, axis=1)
    passes = np.flatnonzero(apart_m < apart_m.min() + STUCK_WITHIN_M)
    start_m = along_m[passes[np.abs(along_m[passes] - driven_m).argmin()]]
    is_ahead = (np.abs(along_m - start_m) < WAY_AHEAD_M) & (apart_m < WAY_AHEAD_M)
    is_ahead &= ego.box_pose.to_local(line_m)[:, 0] > ego.actor.half_size_m[0]
    front_m = ego.actor.half_size_m[0]
    bumper_m, nose_m = ego.box_pose.to_parent([(front_m, 0), (front_m + STRAIGHT_AHEAD_M, 0)])
    middles = shapely.MultiLineString([[here_m, bumper_m, *line_m[is_ahead]], [here_m, nose_m]])
    return middles.buffer(ego.actor.half_size_m[1], cap_style="flat")


def _light_holding(light: Sighting, ego: Sighting, way: shapely.Polygon) -> str:
    """A light's trigger lies just before its line, so that of a waiting car may be under it."""
    holds = light.state.lamps != GREEN_STATE and footprint(light) & (way | footprint(ego))
    return f"its light was {STATE_NAMES[int(light.state.lamps)]}" if holds else ""


def _comes_into(
    body: Sighting, ego: Sighting, way: shapely.Polygon, blockers: list[Sighting]
) -> bool:
    """To get round a blocker, the ego needs the lanes beside its way as well."""
    start_m = body.box_pose.position_m
    course = shapely.LineString([start_m, start_m + TRAFFIC_AHEAD_S * body.velocity_mps])
    next_lane_m = 3 * ego.actor.half_size_m[1] if blockers else 0.0
    return bool(course.distance(way) < body.actor.half_size_m[1] + next_lane_m)


def _how_long(share: float) -> str:
    return "throughout" if share > 0.95 else f"for {share:.0%} of that time"


def _effort(witnessed: Witnessed, wait: Wait) -> str:
    ticks = witnessed.ticks[witnessed.tick_at(wait.start_s) : witnessed.tick_at(wait.end_s) + 1]
    throttle, _, brake = ticks[:, track.CONTROL_COLUMNS].T
    share = float(np.mean((throttle > PRESSED_THROTTLE) & (brake == 0)))
    if share > 0.5:
        return f"The agent pressed the throttle {_how_long(share)}, so the car was wedged."
    return "The agent chose to stay."
