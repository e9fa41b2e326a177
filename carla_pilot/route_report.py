"""What `routes --check` prints."""

from pathlib import Path

from data_collection.routes.scenario_routes import FINDERS
from evaluation.builtin.tracing import trace
from evaluation.route_checks import checked_trace, overlaps
from planner.errors import InputError
from planner.route_files import Route
from simulator.errors import SimulatorError
from simulator.towns import town_file
from simulator.world.town import Town


def report_on(routes: list[Route], benchmark: list[Route], towns: dict[str, Path]) -> list[Route]:
    """Returns the routes that are sound, and repeat none of the benchmark's."""
    faulty, repeating, touching = set[str](), set[str](), set[str]()
    for name in dict.fromkeys(route.town for route in routes):
        here = [route for route in routes if route.town == name]
        try:
            town = Town(town_file(towns, name)).map
        except SimulatorError as error:
            print(f"Routes {', '.join(route.id for route in here)}: {error}")
            faulty.update(route.id for route in here)
            continue
        others = [(other.id, trace(town, other)) for other in benchmark if other.town == name]
        for route in here:
            try:
                shared = overlaps(checked_trace(town, route, FINDERS), others)
            except InputError as error:
                print(error)
                faulty.add(route.id)
                continue
            if shared:
                other_id, shared_m, repeats = shared[0]
                verb = "repeats" if repeats else "shares road with"
                print(f"Route {route.id} {verb} benchmark route {other_id}, for {shared_m:.0f} m.")
                (repeating if repeats else touching).add(route.id)
    print(f"{len(routes)} routes, of which {len(faulty)} are faulty.")
    if benchmark:
        print(f"{len(repeating)} repeat a benchmark route, and {len(touching)} more share road.")
    return [route for route in routes if route.id not in faulty | repeating]
