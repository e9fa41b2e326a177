"""The seconds around an event as seen from above, as data for the page's script."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from pilot_core.road_shapes import RoadShapes
from pilot_eval.report.bodies import noun_of, open_doors_m
from pilot_eval.report.reasons import Event
from pilot_eval.runs.world_log import Venue, Visit, WorldLog

# Takes points and a reach in metres. It gives nothing if the town cannot be had.
RoadFinder = Callable[[Venue, np.ndarray, float], RoadShapes | None]

SHOWN_S = (-5.0, 3.0)  # from the event's time
SHOWN_OF_A_WAIT_S = (-3.0, 12.0)
SHOWN_REACH_M = 40.0  # from the ego to the picture's corner
SHOWN_DETAIL_M = 0.05


def animation_of(log: WorldLog, event: Event, find_roads: RoadFinder) -> dict[str, Any] | None:
    if event.time_s is None:
        return None
    shown_s = SHOWN_OF_A_WAIT_S if event.is_wait else SHOWN_S
    first, last = (log.frame_at(event.time_s + from_s) for from_s in shown_s)
    frames = np.arange(first, last + 1)
    path_m = log.ego_rows[frames, :2]
    shown = shapely.MultiPoint(path_m).convex_hull.buffer(SHOWN_REACH_M)
    roads = find_roads(log.venue, path_m[::10], SHOWN_REACH_M) or RoadShapes([], [], [], [])
    bodies = (_body(log, visit, frames, event) for visit in log.visits)
    return {
        "event_s": event.time_s,
        "place_m": log.at(event.time_s)[log.ego_id].state[:2],
        "times_s": log.times_s[frames].tolist(),
        "heading_deg": log.ego.at(log.frame_at(event.time_s - 1)).state.yaw_deg,
        "route": _lines([log.route_m[:, :2]], shown),
        **{kind: _outlines(getattr(roads, kind), shown) for kind in ("pavements", "lanes")},
        **{kind: _lines(getattr(roads, kind), shown) for kind in ("solid_lines", "dashed_lines")},
        "bodies": list(filter(None, bodies)),
    }


def _body(log: WorldLog, visit: Visit, frames: np.ndarray, event: Event) -> dict[str, Any] | None:
    """A state is x, y, yaw, speed and a light's colour. A body that never changes has only one."""
    present = frames[(frames >= visit.frames[0]) & (frames <= visit.last_frame)]
    apart_m = np.linalg.norm(visit.rows_at(present)[:, :2] - log.ego_rows[present, :2], axis=1)
    if not (apart_m < SHOWN_REACH_M).any():
        return None
    actor, bodies = visit.actor, [visit.at(frame) for frame in present.tolist()]
    states = [
        [round(value, 2) for value in (*body.box_pose, body.speed_mps)]
        + [int(body.state.lamps)] * actor.is_light
        for body in bodies
    ]
    first_frame = int(present[0] - frames[0])
    doors = {
        frame: [door_m.round(2).ravel().tolist() for door_m in open_doors_m(body)]
        for frame, body in enumerate(bodies, first_frame)
        if body.state.doors
    }
    roles = {event.other_id: "involved", log.ego_id: "ego"}
    signal = "light" if actor.is_light else "sign"
    return {
        "role": signal if actor.is_signal else roles.get(actor.id, "other"),
        "noun": noun_of(actor),
        "half_size_m": actor.half_size_m[:2],
        "frames": [first_frame, first_frame + len(bodies) - 1],
        "doors": doors,
        "states": states if any(state != states[0] for state in states) else states[:1],
    }


def _outlines(outlines_m: list[np.ndarray], shown: shapely.Polygon) -> list[list[float]]:
    polygons = map(shapely.Polygon, outlines_m)
    return [_flat(polygon.exterior) for polygon in polygons if polygon.envelope.intersects(shown)]


def _lines(lines_m: list[np.ndarray], shown: shapely.Polygon) -> list[list[float]]:
    lines = [shapely.LineString(line_m) for line_m in lines_m if len(line_m) > 1]
    parts = shapely.get_parts([shapely.clip_by_rect(line, *shown.bounds) for line in lines] or None)
    return [_flat(part) for part in parts if not part.is_empty]


def _flat(line: shapely.LineString) -> list[float]:
    """x and y by turns, which keeps the page small."""
    corners_m = shapely.get_coordinates(shapely.LineString(line).simplify(SHOWN_DETAIL_M))
    return list(corners_m.round(2).ravel().tolist())
