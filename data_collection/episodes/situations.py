"""Draws the route that an episode is played on. The draw depends on its seed alone."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from data_collection.episodes.grounds import TownData, town_data
from data_collection.routes.scenario_routes import scenario_route
from data_collection.routes.wandering import route_from
from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval.builtin.families import FAMILIES, FAMILY_OF
from pilot_eval.builtin.route_checks import checked_trace
from pilot_eval.builtin.scenarios import SCENARIOS, check_scenarios
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.official.held_out import refuse_held_out, repeated_by
from pilot_sim.towns import Towns

FREE_DRIVING = "free-driving"  # a random way through the town, with no scenario
FREE_DRIVING_M = 250
MOST_EPISODES = 10**9  # of one seed
MOST_DRAWS = 200  # a draw fails if no site turns up, or if it cannot be traced, or is a benchmark's


class Drawn(NamedTuple):
    data: TownData
    route: Route
    traced: TracedRoute

    @property
    def family(self) -> str:
        return family_of([scenario.kind for scenario in self.route.scenarios])


def family_of(scenario_types: Sequence[str]) -> str:
    """That of a route's first scenario."""
    return FAMILY_OF[scenario_types[0]] if scenario_types else FREE_DRIVING


class GeneratedRoutes:
    """Each family is as likely as another, and so is each of its types in each town."""

    def __init__(self, towns: Towns, names: Sequence[str], families: Sequence[str]) -> None:
        """A scenario type may stand for a family. With none given, all that the towns have."""
        known = {**FAMILIES, FREE_DRIVING: (FREE_DRIVING,), **{k: (k,) for k in FAMILY_OF}}
        if unknown := [family for family in families if family not in known]:
            raise InputError(
                f"Unknown family {unknown[0]!r}. Give {', '.join([*FAMILIES, FREE_DRIVING])}, "
                "or a scenario type."
            )
        self.towns = [town_data(towns.file(name)) for name in dict.fromkeys(names)]
        hosted = {
            family: [(t, kind) for kind in known[family] for t in self.towns if _hosts(t, kind)]
            for family in families or (*FAMILIES, FREE_DRIVING)
        }
        self._hosted = [places for places in hosted.values() if places]
        if not self._hosted or (families and len(self._hosted) < len(hosted)):
            homeless = ", ".join(family for family, places in hosted.items() if not places)
            raise InputError(
                f"There is no road for {homeless} in {', '.join(names)}. TownCounty has one for "
                "every family."
            )

    def draw(self, seed: int) -> Drawn:
        rng = random.Random(f"route {seed}")
        places = rng.choice(self._hosted)
        for _ in range(MOST_DRAWS):
            data, kind = rng.choice(places)
            if drawn := _tried(data, kind, str(seed), rng):
                return drawn
        raise InputError(f"{data.town.name} has no {kind} route that is not a benchmark's.")

    def numbered(self, number: int, seed: int) -> Drawn:
        return self.draw(seed)

    def repetition_of(self, number: int) -> int:
        return 0


class GivenRoutes:
    def __init__(self, towns: Towns, routes: Sequence[Route], allows_held_out: bool) -> None:
        self.routes = []
        for route in routes:
            check_scenarios(route)
            data = town_data(towns.file(route.town))
            traced = checked_trace(data.town.map, route, SCENARIOS)
            if not allows_held_out:
                refuse_held_out(route, traced)
            self.routes.append(Drawn(data, route, traced))
        self.towns = list(dict.fromkeys(drawn.data for drawn in self.routes))

    def draw(self, seed: int) -> Drawn:
        return random.Random(f"route {seed}").choice(self.routes)

    def numbered(self, number: int, seed: int) -> Drawn:
        """Each in turn."""
        return self.routes[number % len(self.routes)]

    def repetition_of(self, number: int) -> int:
        return number // len(self.routes)


def seed_of(run_seed: int, number: int) -> int:
    """Two runs with different seeds share no episode. It is a generated route's id too."""
    return run_seed * MOST_EPISODES + number


@cache
def _hosts(data: TownData, kind: str) -> bool:
    return any(_tried(data, kind, "0", random.Random(seed)) for seed in range(3))


def _tried(data: TownData, kind: str, route_id: str, rng: random.Random) -> Drawn | None:
    town, network = data.town.map, data.network
    try:
        if kind == FREE_DRIVING:
            wandering = route_from(network.waypoints, town, route_id, FREE_DRIVING_M, rng)
            route: Route | None = replace(wandering, scenarios=[])
        else:
            route = scenario_route(network, kind, route_id, rng)
        if route is None:
            return None
        traced = checked_trace(town, route, SCENARIOS)
    except InputError:
        return None
    return None if repeated_by(route.town, traced) else Drawn(data, route, traced)
