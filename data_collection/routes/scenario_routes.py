"""Short routes that each hold one of the official evaluators' scenarios."""

import itertools
import random

import carla

from data_collection.routes.junction_sites import JUNCTION_FINDERS
from data_collection.routes.network import Network, keypoints, point_of
from data_collection.routes.road_sites import ROAD_FINDERS
from data_collection.routes.sites import parameter
from data_collection.routes.weather import random_weather
from pilot_core.errors import InputError
from pilot_core.route_files import Route, Scenario

FINDERS = dict(sorted((ROAD_FINDERS | JUNCTION_FINDERS).items()))

SITE_ATTEMPTS = 1500  # many, since each tries one random place and a town may have few that suit
SITE_KEYPOINT_SPACING_M = 25  # sparser ones could let an evaluator trace another way between them


def scenario_routes(
    towns: list[carla.Map], kinds: list[str], count: int, rng: random.Random
) -> list[Route]:
    """`count` of each type, in rounds. A type takes turns among the towns that suit it."""
    kinds = list(FINDERS) if "all" in kinds else list(dict.fromkeys(kinds))
    if unknown := [kind for kind in kinds if kind not in FINDERS]:
        raise InputError(f"Unknown scenario {unknown[0]!r}. Give all, or {', '.join(FINDERS)}.")
    networks = [Network(town) for town in towns]
    hosts, routes = {kind: list(networks) for kind in kinds}, list[Route]()
    for turn, (number, kind) in itertools.product(range(count), enumerate(kinds)):
        while left := hosts[kind]:
            network = left[(turn + number) % len(left)]
            if route := scenario_route(network, kind, str(len(routes)), rng):
                routes.append(route)
                break
            left.remove(network)
    if homeless := [kind for kind in kinds if not hosts[kind]]:
        raise InputError(
            f"There is no road for {', '.join(homeless)} in "
            f"{', '.join(town.name for town in towns)}. TownCounty has one for every type."
        )
    return routes


def scenario_route(network: Network, kind: str, route_id: str, rng: random.Random) -> Route | None:
    sites = (FINDERS[kind](network, rng) for _ in range(SITE_ATTEMPTS if network.waypoints else 0))
    if not (site := next(filter(None, sites), None)):
        return None
    trigger = site.legs[0][site.trigger_index]
    parameters = {name: parameter(setting) for name, setting in site.settings.items()}
    scenario = Scenario(kind, point_of(trigger), trigger.transform.rotation.yaw, parameters)
    keypoints_m = [
        point_of(waypoint)
        for leg in site.legs
        for waypoint in keypoints(leg, SITE_KEYPOINT_SPACING_M)
    ]
    return Route(route_id, network.town.name, keypoints_m, [random_weather(rng)], [scenario])
