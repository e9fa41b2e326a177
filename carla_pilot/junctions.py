"""Where a route is past its first junction, for Bench2Drive's `traffic_signs` ability."""

from functools import cache
from pathlib import Path

from pilot_core.route_files import Route
from pilot_eval.scoring.abilities import JunctionPercent
from pilot_sim.errors import SimulatorError
from pilot_sim.towns import Towns

PAST_JUNCTION_POINTS = 8  # as in Bench2Drive's own tool


def junction_percents(routes: list[Route], maps: list[Path]) -> JunctionPercent:
    by_id, towns = {route.id: route for route in routes}, Towns(maps)

    @cache
    def town_file(name: str) -> Path | None:
        try:
            return towns.file(name)
        except SimulatorError:  # the other totals need no map, and say what this one leaves open
            return None

    @cache
    def percent(route_id: str) -> float | None:
        if not (route := by_id.get(route_id)) or not (path := town_file(route.town)):
            return None
        from pilot_eval.builtin.tracing import trace

        waypoints = trace(_town(path), route).waypoints
        inside = (n for n, waypoint in enumerate(waypoints, start=1) if waypoint.is_junction)
        return 100 * (next(inside, len(waypoints)) + PAST_JUNCTION_POINTS) / len(waypoints)

    return percent


@cache
def _town(path: Path) -> object:
    from pilot_sim.world.town import Town

    return Town(path).map
