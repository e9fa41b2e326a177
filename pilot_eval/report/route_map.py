"""A route, the track driven and the places of its events, fitted into a square picture."""

from dataclasses import dataclass

import numpy as np
from shapely import LineString

from pilot_eval.report.reasons import Event

SIZE_PX = 300
MARGIN_PX = 24  # room for a marker at the route's very edge
SMALLEST_SPAN_M = 40.0  # or a drive that hardly moved would be magnified without limit
DETAIL_PX = 0.3  # finer bends cannot be seen, and would only make the page larger
LONGEST_SCALE_PX = 100.0  # the scale bar is the largest power of ten metres that fits in this


@dataclass(frozen=True)
class RouteMap:
    """In pixels. The world's y points down the page, so right turns look like right turns."""

    line: str
    driven: str
    start: list[float]
    markers: list[tuple[float, ...]]  # the event's number, and its place
    scale_m: float
    scale_px: float


def route_map(line_m: np.ndarray, driven_m: np.ndarray, events: list[Event]) -> RouteMap | None:
    places_m = {n: event.place_m for n, event in enumerate(events, start=1) if event.place_m}
    all_m = np.vstack([line_m, driven_m, *places_m.values()])
    if not len(line_m) + len(driven_m):
        return None
    px_per_m = (SIZE_PX - 2 * MARGIN_PX) / max(np.ptp(all_m, axis=0).max(), SMALLEST_SPAN_M)
    centre_m = (all_m.min(axis=0) + all_m.max(axis=0)) / 2

    def pixels(points_m: np.ndarray) -> np.ndarray:
        return np.asarray(((points_m - centre_m) * px_per_m + SIZE_PX / 2).round(1))

    def polyline(points_m: np.ndarray) -> str:
        corners = (
            LineString(pixels(points_m)).simplify(DETAIL_PX).coords if len(points_m) > 1 else []
        )
        return " ".join(f"{x:g},{y:g}" for x, y in corners)

    scale_m = 10 ** np.floor(np.log10(LONGEST_SCALE_PX / px_per_m))
    return RouteMap(
        line=polyline(line_m),
        driven=polyline(driven_m),
        start=pixels(all_m[0]).tolist(),
        markers=[(n, *pixels(np.array(place)).tolist()) for n, place in places_m.items()],
        scale_m=float(scale_m),
        scale_px=round(scale_m * px_per_m, 1),
    )
