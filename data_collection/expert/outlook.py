"""What the expert makes of one snapshot, before it weighs any course."""

from typing import NamedTuple

from data_collection.expert import cruising, detours
from data_collection.expert.conflicts import Forecasts
from data_collection.expert.course import COURSE_POINTS
from data_collection.expert.detours import Placed
from data_collection.expert.forecast import CarRows, Future, futures
from data_collection.expert.route import RouteLine
from data_collection.expert.sight import Sighted
from data_collection.expert.snapshot import StopLine
from data_collection.expert.surprises import cutting_in, next_in_stream

DRIVEN_OVER_HALF_HEIGHT_M = 0.12  # flat props, such as debris, are no obstacle
TOWN_AROUND_M = (-15.0, 0.0, 25.0)  # a junction itself has no sidewalk
ON_ROUTES_LEVEL_WITHIN_M = 3.5  # keeps a tall vehicle's centre, but not traffic on a bridge above


class Outlook(NamedTuple):
    line: RouteLine
    ego: Placed
    sticks_out_m: float  # to the right. It is zero while the ego is in its lane.
    others: list[Placed]
    forecasts: Forecasts
    owners: list[Placed]  # of each of the forecasts' futures
    stop_lines: list[StopLine]  # those within a course's length
    stop_m: float  # how far a signal lets the ego go
    cruise_mps: float
    wary_from_m: float  # how far ahead it must be slow enough for a walker who steps out


def outlook_of(
    line: RouteLine,
    ego: Placed,
    sighted: Sighted,
    stop_lines: list[StopLine],
    stop_m: float,
    top_speed_mps: float,
) -> Outlook:
    others = [it for it in detours.place(sighted.seen, line, ego.along_m) if _matters(it, line)]
    cruise_mps = min(cruising.cruise_mps(others, ego, line), top_speed_mps)
    others += detours.doors(others, ego, line)
    traffic = CarRows.of([other.seen for other in others])
    owned: list[tuple[Placed, Future]] = []
    for other in others:
        found = futures(other, ego, traffic)
        found += next_in_stream(ego, other, found, traffic, line) + cutting_in(other, ego, line)
        owned += [(other, future) for future in found]
    is_in_town = any(line.lane_at(ego.along_m + m).beside_sidewalk for m in TOWN_AROUND_M)
    return Outlook(
        line,
        ego,
        detours.sticks_out_m(ego, line),
        others,
        Forecasts([future for _, future in owned], is_in_town),
        [owner for owner, _ in owned],
        [it for it in stop_lines if 0 < it.along_m - ego.along_m < COURSE_POINTS],
        stop_m,
        cruise_mps,
        cruising.wary_from_m(others, ego, sighted, line),
    )


def _matters(other: Placed, line: RouteLine) -> bool:
    body = other.body
    is_level = abs(body.z_m - line.height_m(other.along_m)) < ON_ROUTES_LEVEL_WITHIN_M
    return is_level and body.half_size_m[2] > DRIVEN_OVER_HALF_HEIGHT_M
