"""The seconds around an event as seen from above, as data for the page's script."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from pilot_core.road_shapes import RoadShapes
from pilot_eval.report.bodies import noun_of
from pilot_eval.report.reasons import Event
from pilot_eval.runs.world_log import Venue, Visit, WorldLog

# Takes points and a reach in metres. It gives nothing if the town cannot be had.
RoadFinder = Callable[[Venue, np.ndarray, float], RoadShapes | None]

SHOWN_BEFORE_S = 5.0
SHOWN_AFTER_S = 3.0
SHOWN_REACH_M = 40.0  # from the ego to the picture's corner
SHOWN_DETAIL_M = 0.05


def animation_of(log: WorldLog, event: Event, find_roads: RoadFinder) -> dict[str, Any] | None:
    if event.time_s is None:
        return None
    first, last = (log.frame_at(event.time_s + s) for s in (-SHOWN_BEFORE_S, SHOWN_AFTER_S))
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
    actor = visit.actor
    states = [
        [round(value, 2) for value in (*body.box_pose, body.speed_mps)]
        + [int(body.state.lamps)] * actor.is_light
        for body in map(visit.at, present.tolist())
    ]
    roles = {event.other_id: "involved", log.ego_id: "ego"}
    signal = "light" if actor.is_light else "sign"
    return {
        "role": signal if actor.is_signal else roles.get(actor.id, "other"),
        "noun": noun_of(actor),
        "half_size_m": actor.half_size_m[:2],
        "frames": (present[[0, -1]] - frames[0]).tolist(),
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
