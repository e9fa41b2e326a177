"""The junction that a scenario plays at: the ways through it, its traffic and its lights."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import carla

from pilot_core.actor_boxes import governed_lanes
from pilot_core.lane_walks import Bearing, Movement, Track, bearing, movements_of, track_to
from pilot_eval.builtin.ego import ground_speed_mps
from pilot_eval.builtin.lane_graph import place_of
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.scenarios.act import SWEEP_EVERY_S, Act, Script, UnplayableError

LONGEST_WAY_THROUGH_M = 600  # to a junction and through it; ends a walk round a loop
HELD_SHORT_M = 5.0  # of the junction, for the middle of a waiting car
HELD_BRAKING_MPS2 = 5.0

LIGHTS_WITHIN_M = 70.0  # of a junction's entry, since a pole may stand across it
LIGHT_BEFORE_M = 25  # the entry, at most, for a light's stop line
STOP_LINE_WITHIN_M = 2.0
HELD_LIGHT_S = 10_000.0


@dataclass(frozen=True)
class Crossroads:
    """Its entry and exit are the route's points just outside it."""

    junction: carla.Junction
    entry: carla.Waypoint
    exit: carla.Waypoint
    entry_m: float
    exit_m: float

    @classmethod
    def ahead(cls, stage: ScenarioWorld, junction_id: int | None = None) -> "Crossroads":
        """The next one on the route, or the one with that id."""
        waypoints, along_m = stage.route.waypoints, stage.route.along_m
        onward = range(stage.ego.index + 1, len(waypoints))
        inside = (n for n in onward if waypoints[n].is_junction)
        first = next((n for n in inside if junction_id in (None, waypoints[n].junction_id)), None)
        if first is None:
            raise UnplayableError("the route does not go on to its junction")
        last = next((n for n in onward if n > first and not waypoints[n].is_junction), onward[-1])
        ends_m = float(along_m[first - 1]), float(along_m[last])
        return cls(waypoints[first].get_junction(), waypoints[first - 1], waypoints[last], *ends_m)

    @cached_property
    def _movements(self) -> list[Movement]:
        return movements_of(self.junction, carla.LaneType.Driving)

    def others(self, heading: Bearing, turn: Bearing) -> list[Movement]:
        """The ways in with that heading, as the ego sees it: those with that turn, if any."""
        arriving = [m for m in self._movements if bearing(self.entry, m.entry) == heading]
        if not arriving:
            origin = {"back": "ahead", "right": "the left", "left": "the right"}[heading]
            raise UnplayableError(f"no lane enters its junction from {origin}")
        return [movement for movement in arriving if movement.turn == turn] or arriving

    def close_to_traffic(self, act: Act) -> None:
        """Background cars wait outside it, but for those that follow the ego."""
        stage, box, held = act.stage, self.junction.bounding_box, list[carla.Vehicle]()
        traffic, centre = stage.traffic, box.location

        def sweep() -> None:
            followers = traffic.on_route(0.0, stage.ego.along_m)
            for car in [car for car in traffic.cars if car not in followers]:
                at = car.get_transform()
                dx_m, dy_m = centre.x - at.location.x, centre.y - at.location.y
                outside_m = max(abs(dx_m) - box.extent.x, abs(dy_m) - box.extent.y)
                if outside_m < 0:
                    traffic.remove(car)
                elif outside_m < LIGHTS_WITHIN_M and car not in held:
                    ahead, speed_mps = at.get_forward_vector(), ground_speed_mps(car)
                    stops_in_m = HELD_SHORT_M + speed_mps**2 / (2 * HELD_BRAKING_MPS2)
                    if outside_m < stops_in_m and ahead.x * dx_m + ahead.y * dy_m > 0:
                        traffic.hold(car, True)
                        held.append(car)

        def sweeping() -> Script:
            while True:
                sweep()
                yield from stage.wait(SWEEP_EVERY_S)

        def release() -> None:
            for car in held:
                traffic.hold(car, False)

        act.reserve_route(self.exit_m + 30.0)
        act.meanwhile(sweeping())
        act.at_end(release)


def through_junction(start: carla.Waypoint) -> Track:
    """Along a lane and through its next junction, to the first point beyond."""
    track = [start]
    while len(track) < LONGEST_WAY_THROUGH_M and (onward := track[-1].next(1.0)):
        track.append(onward[0])
        if track[-2].is_junction and not track[-1].is_junction:
            return track
    raise UnplayableError("the lane that it names leads through no junction")


class HeldLights:
    """A junction's lights, which show what they are told until the scenario ends."""

    def __init__(self, act: Act, crossroads: Crossroads) -> None:
        here, self._town = crossroads.entry.transform.location, act.stage.town
        lights = act.stage.world.get_actors().filter("traffic.traffic_light")
        self._lights = [it for it in lights if it.get_location().distance(here) < LIGHTS_WITHIN_M]
        if not (own := self.governing(crossroads.entry)):
            raise UnplayableError("the route has no traffic light at its junction")
        self.egos, self._lights = own, own[0].get_group_traffic_lights()
        before = [
            (it.state, it.get_green_time(), it.get_yellow_time(), it.get_red_time())
            for it in self._lights
        ]
        for light in self._lights:
            _set(light, light.state, HELD_LIGHT_S, HELD_LIGHT_S, HELD_LIGHT_S)

        def restore() -> None:
            for light, settings in zip(self._lights, before, strict=True):
                _set(light, *settings)

        act.at_end(restore)

    def governing(self, entry: carla.Waypoint) -> list[carla.TrafficLight]:
        lane_m = [place_of(waypoint) for waypoint in track_to(entry, LIGHT_BEFORE_M)]

        def is_on_lane(light: carla.TrafficLight) -> bool:
            pairs = itertools.product(map(place_of, governed_lanes(self._town, light)), lane_m)
            return any(math.dist(*pair) < STOP_LINE_WITHIN_M for pair in pairs)

        return list(filter(is_on_lane, self._lights))

    def show_green(self, lights: Collection[carla.TrafficLight]) -> None:
        """The rest show red."""
        ids, states = [light.id for light in lights], carla.TrafficLightState
        for light in self._lights:
            light.set_state(states.Green if light.id in ids else states.Red)


def _set(
    light: carla.TrafficLight,
    state: carla.TrafficLightState,
    green_s: float,
    yellow_s: float,
    red_s: float,
) -> None:
    light.set_state(state)
    light.set_green_time(green_s)
    light.set_yellow_time(yellow_s)
    light.set_red_time(red_s)
