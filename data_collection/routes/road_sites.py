"""Finds places for the scenario types that play along a road."""

import random
from collections.abc import Callable

from data_collection.routes.network import Network, has_sidewalk
from data_collection.routes.sites import RUN_UP_M, Finder, Setting, Site
from pilot_core.lane_walks import (
    Neighbour,
    Track,
    bearing,
    neighbours,
    track_from,
    track_to,
)

# The props that a crossing walker may hide behind.
BLOCKERS = ("vendingmachine", "advertisement", "container", "foodcart", "busstoplb", "haybalelb")
LANE_CHANGE_GAP_M = 10  # of road between two legs, in which the route's trace crosses over

Sides = Callable[[Neighbour, Neighbour], bool]
Settings = Callable[[random.Random], dict[str, Setting]]


def _anywhere(left: Neighbour, right: Neighbour) -> bool:
    return True


def _outer_of_several(left: Neighbour, right: Neighbour) -> bool:
    return left == "same way" and right in ("edge", "parking")


def _two_way(left: Neighbour, right: Neighbour) -> bool:
    return left == "oncoming" and right in ("edge", "parking")


def _by_parking(left: Neighbour, right: Neighbour) -> bool:
    return right == "parking"


def _inner(left: Neighbour, right: Neighbour) -> bool:
    return right == "same way"


def _road(network: Network, rng: random.Random, sides: Sides, length_m: int) -> Track | None:
    start = rng.choice(network.waypoints)
    if not sides(*neighbours(start)):
        return None
    track = track_from(start, RUN_UP_M + length_m)
    fits = len(track) > RUN_UP_M + length_m and all(sides(*neighbours(w)) for w in track[::5])
    return track if fits else None


def _along(sides: Sides, beyond_m: int, settings: Settings = lambda rng: {}) -> Finder:
    """The route goes on for `beyond_m` past the scenario's distance."""

    def find(network: Network, rng: random.Random) -> Site | None:
        chosen = settings(rng)
        distance_m = chosen.get("distance", 0)
        assert isinstance(distance_m, int)
        track = _road(network, rng, sides, distance_m + beyond_m)
        return Site([track], chosen) if track else None

    return find


def _obstacle(rng: random.Random) -> dict[str, Setting]:
    return {"distance": rng.randint(40, 70), "speed": 60}


def _oncoming(rng: random.Random) -> dict[str, Setting]:
    return {
        "distance": rng.randint(40, 70),
        "frequency": (rng.randint(35, 60), rng.randint(90, 130)),
    }


def _cyclists(rng: random.Random) -> dict[str, Setting]:
    return {
        "distance": rng.randint(35, 50),
        "bicycle_speed": rng.randint(6, 12),
        "bicycle_drive_distance": 60,
        "frequency": rng.randint(75, 100),
    }


def _walker(rng: random.Random) -> dict[str, Setting]:
    return {"distance": rng.randint(25, 50), "crossing_angle": rng.randint(-10, 10)}


def _object_crossing(network: Network, rng: random.Random) -> Site | None:
    site = _along(lambda _, right: right == "edge", 30, _walker)(network, rng)
    if not site or not has_sidewalk(site.legs[0][0]):
        return None
    return Site(site.legs, site.settings | {"blocker_model": f"static.prop.{rng.choice(BLOCKERS)}"})


def _parking_exit(network: Network, rng: random.Random) -> Site | None:
    track = _road(network, rng, _by_parking, 70)
    gaps_m: dict[str, Setting] = {
        f"{end}_vehicle_distance": rng.randint(9, 12) for end in ("front", "behind")
    }
    return Site([track[20:]], gaps_m, trigger_index=0) if track else None


def _invading_turn(network: Network, rng: random.Random) -> Site | None:
    distance_m = rng.randint(60, 100)
    track = _road(network, rng, _two_way, distance_m + 45)
    if not track or bearing(track[0], track[distance_m]) == "straight":
        return None
    return Site([track], {"distance": distance_m, "offset": rng.choice([0.15, 0.2, 0.25])})


def _emergency(network: Network, rng: random.Random) -> Site | None:
    distance_m = rng.randint(60, 120)
    track = _road(network, rng, lambda *sides: "same way" in sides, 220)
    if not track or len(track_to(track[0], distance_m)) <= distance_m:
        return None
    return Site([track], {"distance": distance_m})


def _lane_changes(network: Network, rng: random.Random) -> Site | None:
    if not (track := _road(network, rng, _inner, 130)):
        return None
    beside = [waypoint.get_right_lane() for waypoint in track[30 + LANE_CHANGE_GAP_M : 80]]
    return Site([track[:30], beside, track[80 + LANE_CHANGE_GAP_M :]], {})


ROAD_FINDERS: dict[str, Finder] = {
    "Accident": _along(_outer_of_several, 60, _obstacle),
    "AccidentTwoWays": _along(_two_way, 60, _oncoming),
    "ConstructionObstacle": _along(_outer_of_several, 55, _obstacle),
    "ConstructionObstacleTwoWays": _along(_two_way, 55, _oncoming),
    "ParkedObstacle": _along(_outer_of_several, 45, _obstacle),
    "ParkedObstacleTwoWays": _along(_two_way, 45, _oncoming),
    "HazardAtSideLane": _along(_outer_of_several, 95, _cyclists),
    "HazardAtSideLaneTwoWays": _along(_two_way, 95, _cyclists),
    "VehicleOpensDoorTwoWays": _along(
        lambda *sides: sides == ("oncoming", "parking"), 40, _oncoming
    ),
    "DynamicObjectCrossing": _object_crossing,
    "ParkingCrossingPedestrian": _along(_by_parking, 30, _walker),
    "ParkingCutIn": _along(_by_parking, 85),
    "ParkingExit": _parking_exit,
    "StaticCutIn": _along(_inner, 105, lambda rng: {"distance": rng.randint(40, 70)}),
    "HardBreakRoute": _along(_anywhere, 90),
    "ControlLoss": _along(_anywhere, 90),
    "InvadingTurn": _invading_turn,
    "YieldToEmergencyVehicle": _emergency,
    "SequentialLaneChange": _lane_changes,
}
