"""Finds places for the scenario types that play at a junction or a slip road."""

import random
from collections.abc import Callable
from typing import NamedTuple

import carla
import shapely

from data_collection.routes.network import Junction, Network, has_sidewalk, point_of
from data_collection.routes.road_sites import LANE_CHANGE_GAP_M
from data_collection.routes.sites import Finder, Setting, Site
from pilot_core.lane_walks import (
    Bearing,
    Movement,
    Track,
    bearing,
    neighbours,
    track_from,
    track_to,
)

# The road before and after the junction. More gives a scenario time, but is mostly plain driving.
APPROACH_M = 45
DEPARTURE_M = 40
SHORTEST_APPROACH_M = 30  # and departure: less than is wanted, so that short blocks have sites too
FLOW_RUN_UP_M = 90  # or its cars would appear too late to be given way to

TURNS: tuple[Bearing, ...] = ("left", "right")
ANY_WAY: tuple[Bearing, ...] = ("straight", *TURNS)


class Place(NamedTuple):
    junction: Junction
    ego: Movement
    rng: random.Random

    def other(self, heading: Bearing, turn: Bearing) -> Movement | None:
        """A movement that arrives with this heading, as the ego sees it, and makes this turn."""
        others = (m for m in self.junction.movements if m.entry.road_id != self.ego.entry.road_id)
        found = [m for m in others if (bearing(self.ego.entry, m.entry), m.turn) == (heading, turn)]
        return self.rng.choice(found) if found else None

    def site(
        self, approach_m: int = APPROACH_M, departure_m: int = DEPARTURE_M, **settings: Setting
    ) -> Site:
        before, after = track_to(self.ego.entry, approach_m), track_from(self.ego.exit, departure_m)
        return Site([before + self.ego.inside + after], settings)


Recipe = Callable[[Place], Site | None]


def _at(turns: tuple[Bearing, ...], lights: bool | None, recipe: Recipe = Place.site) -> Finder:
    def find(network: Network, rng: random.Random) -> Site | None:
        junction = rng.choice(network.junctions or [Junction([], [])])
        movements = [m for m in junction.movements if m.turn in turns]
        if not movements or lights not in (None, junction.has_lights):
            return None
        ego = rng.choice(movements)
        tracks = track_to(ego.entry, SHORTEST_APPROACH_M), track_from(ego.exit, SHORTEST_APPROACH_M)
        has_room = min(map(len, tracks)) > SHORTEST_APPROACH_M
        return recipe(Place(junction, ego, rng)) if has_room else None

    return find


def _if(condition: Callable[[Place], object]) -> Recipe:
    return lambda place: place.site() if condition(place) else None


def _flow(rng: random.Random, slowest_mps: int = 8, fastest_mps: int = 16) -> dict[str, Setting]:
    speed_mps = rng.randint(slowest_mps, fastest_mps)
    gaps_m = (round(1.8 * speed_mps), round(rng.uniform(4.0, 5.0) * speed_mps))
    return {"flow_speed": speed_mps, "source_dist_interval": gaps_m}


def _flow_along(movement: Movement, before_m: int, after_m: int) -> dict[str, Setting]:
    return {
        "start_actor_flow": track_to(movement.entry, before_m)[0],
        "end_actor_flow": track_from(movement.exit, after_m)[-1],
    }


def _against_flow(heading: Bearing, turn: Bearing) -> Recipe:
    return lambda p: Site(p.site().legs, _flow(p.rng)) if p.other(heading, turn) else None


def _priority_taker(place: Place) -> Site | None:
    side = place.rng.choice(TURNS)
    comes = place.other("left" if side == "right" else "right", "straight")
    return place.site(direction=side) if comes else None


def _is_two_way(waypoint: carla.Waypoint) -> bool:
    left, right = neighbours(waypoint)
    return left == "oncoming" and right != "same way"


def _interurban(heading: Bearing, before_m: int, after_m: int) -> Recipe:
    def recipe(place: Place) -> Site | None:
        other = place.other(heading, "straight")
        if not other or not all(map(_is_two_way, (other.entry, other.exit, place.ego.exit))):
            return None
        if len(track_to(other.entry, FLOW_RUN_UP_M)) < FLOW_RUN_UP_M:
            return None
        return Site(
            place.site().legs, _flow_along(other, before_m, after_m) | _flow(place.rng, 12, 18)
        )

    return recipe


def _bicycles(place: Place) -> Site | None:
    def line(movement: Movement) -> shapely.LineString:
        return shapely.LineString([point_of(w)[:2] for w in (movement.entry, *movement.inside)])

    crossing = [way for way in place.junction.cycleways if line(way).intersects(line(place.ego))]
    if not crossing:
        return None
    start = track_to(place.rng.choice(crossing).entry, 25)[0]
    return place.site(start_actor_flow=start, flow_speed=6, source_dist_interval=(8, 28))


def _is_slip_road(waypoint: carla.Waypoint) -> bool:
    return not {"same way", "oncoming"} & set(neighbours(waypoint))


def _main_line(place: Place, ramp: Movement) -> Movement | None:
    """The outer lane of the road that a ramp joins."""
    for other in place.junction.movements if _is_slip_road(ramp.entry) else ():
        left, right = neighbours(other.entry)
        joins = other.exit.road_id == ramp.exit.road_id and other.turn == "straight"
        if joins and left == "same way" and right != "same way":
            return other
    return None


def _merge(own_lane: bool, slowest_mps: int, fastest_mps: int) -> Recipe:
    def recipe(place: Place) -> Site | None:
        main = _main_line(place, place.ego)
        if not main or own_lane == (main.exit.lane_id == place.ego.exit.lane_id):
            return None
        (track,), after = place.site(80, 90).legs, track_from(place.ego.exit, 90)
        settings = _flow_along(main, 80, 90) | _flow(place.rng, slowest_mps, fastest_mps)
        if not own_lane:
            return Site([track], settings)
        beside = [waypoint.get_left_lane() for waypoint in after[35 + LANE_CHANGE_GAP_M :]]
        return Site([track[: 35 - len(after)], beside], settings) if len(beside) > 20 else None

    return recipe


def _highway_exit(place: Place) -> Site | None:
    ego, before = place.ego, track_to(place.ego.entry, 130)
    stays = (m for m in place.junction.movements if m is not ego and m.entry.id == ego.entry.id)
    main = next((m for m in stays if not _is_slip_road(m.exit)), None)
    if not main or not _is_slip_road(ego.exit) or len(before) < 100:
        return None
    beside: Track = [waypoint.get_left_lane() for waypoint in before[20:55]]
    if any(neighbours(waypoint)[0] != "same way" for waypoint in before):
        return None
    rest = before[55 + LANE_CHANGE_GAP_M :] + ego.inside + track_from(ego.exit, 25)
    return Site([beside, rest], _flow_along(main, 130, 40) | _flow(place.rng, 10, 15))


def _highway_cut_in(place: Place) -> Site | None:
    for ramp in place.junction.movements:
        if _main_line(place, ramp) is place.ego and ramp.exit.lane_id == place.ego.exit.lane_id:
            return place.site(90, 90, other_actor_location=track_to(ramp.entry, 70)[0])
    return None


def _is_t(place: Place) -> bool:
    return len({movement.entry.road_id for movement in place.junction.movements}) == 3


JUNCTION_FINDERS: dict[str, Finder] = {
    "SignalizedJunctionLeftTurn": _at(("left",), True, _against_flow("back", "straight")),
    "NonSignalizedJunctionLeftTurn": _at(("left",), False, _against_flow("back", "straight")),
    "SignalizedJunctionRightTurn": _at(("right",), True, _against_flow("right", "straight")),
    "NonSignalizedJunctionRightTurn": _at(("right",), False, _against_flow("right", "straight")),
    "SignalizedJunctionLeftTurnEnterFlow": _at(("left",), True, _against_flow("back", "right")),
    "NonSignalizedJunctionLeftTurnEnterFlow": _at(("left",), False, _against_flow("back", "right")),
    "OppositeVehicleRunningRedLight": _at(("straight",), True, _priority_taker),
    "OppositeVehicleTakingPriority": _at(("straight",), False, _priority_taker),
    "BlockedIntersection": _at(TURNS, None),
    "PedestrianCrossing": _at(ANY_WAY, None, _if(lambda p: has_sidewalk(p.ego.entry))),
    "VehicleTurningRoute": _at(TURNS, None, _if(lambda p: has_sidewalk(p.ego.exit))),
    "VehicleTurningRoutePedestrian": _at(TURNS, None, _if(lambda p: has_sidewalk(p.ego.exit))),
    "CrossingBicycleFlow": _at(ANY_WAY, None, _bicycles),
    "InterurbanActorFlow": _at(("left",), False, _interurban("back", 150, 60)),
    "InterurbanAdvancedActorFlow": _at(("left",), False, _interurban("right", 100, 100)),
    "EnterActorFlow": _at(ANY_WAY, False, _merge(False, 14, 20)),
    "EnterActorFlowV2": _at(ANY_WAY, False, _merge(True, 14, 20)),
    "MergerIntoSlowTraffic": _at(ANY_WAY, False, _merge(False, 8, 12)),
    "MergerIntoSlowTrafficV2": _at(ANY_WAY, False, _merge(True, 8, 12)),
    "HighwayExit": _at(ANY_WAY, False, _highway_exit),
    "HighwayCutIn": _at(("straight",), False, _highway_cut_in),
    "PriorityAtJunction": _at(ANY_WAY, True),
    "VanillaSignalizedTurnEncounterGreenLight": _at(TURNS, True),
    "VanillaSignalizedTurnEncounterRedLight": _at(TURNS, True),
    "VanillaNonSignalizedTurn": _at(TURNS, False, _if(lambda p: not p.ego.signal)),
    "VanillaNonSignalizedTurnEncounterStopsign": _at(TURNS, False, _if(lambda p: p.ego.signal)),
    "T_Junction": _at(TURNS, None, _if(_is_t)),
}
