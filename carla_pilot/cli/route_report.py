"""Gathers other people's routes, and reports which of them are sound."""

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

from data_collection.routes.scenario_routes import FINDERS
from pilot_core.errors import InputError
from pilot_core.route_files import Route, read_routes
from pilot_eval.builtin.route_checks import checked_trace, overlaps
from pilot_eval.builtin.tracing import trace
from pilot_eval.official.held_out import repeated_by
from pilot_sim.errors import SimulatorError
from pilot_sim.towns import Towns
from pilot_sim.world.town import Town


def gathered(
    paths: list[Path],
    towns: list[str] | None,
    kinds: list[str] | None,
    most_of_a_kind: int | None,
    rng: random.Random,
) -> list[Route]:
    """In a seeded order, and numbered afresh, since files repeat each other's ids."""
    found = []
    for path in paths:
        for file in sorted(path.rglob("[!.]*.xml")) if path.is_dir() else [path]:
            try:
                found += read_routes(file)
            except InputError as error:
                if not path.is_dir():
                    raise
                print(error)
    rng.shuffle(found)
    kept, counts = list[Route](), Counter[str]()
    for route in found:
        kind = route.scenarios[0].kind if route.scenarios else ""
        is_wanted = not kinds or kind in kinds or ("all" in kinds and kind in FINDERS)
        if is_wanted and route.town in (towns or [route.town]) and counts[kind] != most_of_a_kind:
            counts[kind] += 1
            kept.append(replace(route, id=str(len(kept))))
    return kept


def report_on(
    routes: list[Route], benchmark: list[Route], towns: Towns, for_training: bool
) -> list[Route]:
    """Returns the routes that are sound, and repeat none of the benchmark's."""
    faulty, repeating, touching = set[str](), set[str](), set[str]()
    for name in dict.fromkeys(route.town for route in routes):
        here = [route for route in routes if route.town == name]
        try:
            town = Town(towns.file(name)).map
        except SimulatorError as error:
            print(f"Routes {', '.join(route.id for route in here)}: {error}")
            faulty.update(route.id for route in here)
            continue
        others = [(other.id, trace(town, other)) for other in benchmark if other.town == name]
        for route in here:
            try:
                traced = checked_trace(town, route, FINDERS)
            except InputError as error:
                print(error)
                faulty.add(route.id)
                continue
            shared = overlaps(traced, others)
            is_repeat = bool(shared) and shared[0].repeats
            if for_training and not is_repeat and (held_out := repeated_by(name, traced)):
                print(f"Route {route.id} repeats {held_out}.")
                repeating.add(route.id)
            elif shared:
                other_id, shared_m, repeats = shared[0]
                verb = "repeats" if repeats else "shares road with"
                print(f"Route {route.id} {verb} benchmark route {other_id}, for {shared_m:.0f} m.")
                (repeating if repeats else touching).add(route.id)
    print(f"{len(routes)} routes, of which {len(faulty)} are faulty.")
    if for_training:
        print(f"{len(repeating)} repeat a benchmark route, and {len(touching)} more share road.")
    return [route for route in routes if route.id not in faulty | repeating]
