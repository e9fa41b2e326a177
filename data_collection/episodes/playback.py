"""Poses a world log's actors and lights in a world of ours, at any time."""

import itertools
import math

import numpy as np

from data_collection.episodes.grounds import Grounds, TownData
from data_collection.episodes.stand_ins import has_box, stand_in_for
from pilot_eval.runs.world_log import LoggedActor, Sighting, WorldLog
from pilot_sim.world.actors import Actor, Vehicle, Walker, WalkerControl
from pilot_sim.world.doors import Door
from pilot_sim.world.dynamics import VehicleControl
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import Colour, TrafficLight
from pilot_sim.world.town import Town
from pilot_sim.world.weather import Weather
from pilot_sim.world.world import World

SAME_LIGHT_WITHIN_M = 5.0  # of its pole or of its trigger; Unreal's are placed by hand
UNKNOWN_SCENERY_SEED = 0


def world_for(log: WorldLog, town: Town) -> World:
    """An empty one, with the drive's own scenery if that is known."""
    return World(town, _scenery_seed(log), itertools.count(1))


def grounds_for(log: WorldLog, data: TownData) -> Grounds:
    return Grounds(data, _scenery_seed(log))


def _scenery_seed(log: WorldLog) -> int:
    return UNKNOWN_SCENERY_SEED if log.venue.scenery_seed is None else log.venue.scenery_seed


class Playback:
    """The logged actors go where the log says. They are solid, and nothing pushes them."""

    def __init__(self, log: WorldLog, world: World, with_ego: bool = True) -> None:
        self._log, self._world, self._with_ego = log, world, with_ego
        self.actors: dict[int, Actor] = {}  # those in the world now, by their ids in the log
        self._shown: dict[int, Sighting] = {}
        self._lights = _matched_lights(log, world.lights)
        for group in world.light_groups:
            group.frozen = True
        for light in world.lights:
            light.colour = Colour.OFF  # rather than a colour that it may not have had

    @property
    def ego(self) -> Actor:
        """There is one after the first `show`, unless it is left out."""
        return self.actors[self._log.ego_id]

    def show(self, time_s: float) -> None:
        """Sets the world's clock and weather too. Times may come in any order."""
        log, world = self._log, self._world
        world.time_s, world.weather = time_s, Weather(*log.weathers[log.frame_at(time_s)])
        sightings = log.at(time_s)
        for light, logged_id in self._lights.items():
            seen = sightings.get(logged_id)
            light.colour = Colour(int(seen.state.lamps)) if seen else Colour.OFF
        for logged_id in self.actors.keys() - sightings.keys():
            world.destroy(self.actors.pop(logged_id))
        for logged_id, seen in sightings.items():
            if seen.actor.is_signal or (logged_id == log.ego_id and not self._with_ego):
                continue
            if logged_id not in self.actors:
                self.actors[logged_id] = stand_in_for(seen.actor)
                world.spawn(self.actors[logged_id])
            elif seen == self._shown[logged_id]:  # most are parked
                continue
            world.wake(self.actors[logged_id])
            put_as_logged(self.actors[logged_id], seen)
        self._shown = sightings


def put_as_logged(actor: Actor, seen: Sighting) -> None:
    state, before = seen.state, actor.tick_pose
    actor.pose = _origin(actor, seen.actor, Pose3d(*state[:6]))
    actor.velocity_mps = (state.vx_mps, state.vy_mps, state.vz_mps)
    actor.acceleration_mps2, actor.yaw_rate_dps = seen.acceleration_mps2, seen.yaw_rate_dps
    actor.end_tick()
    if isinstance(actor, Vehicle):
        actor.lamps = int(state.lamps)
        actor.control = VehicleControl(hand_brake=bool(state.hand_brake))
        actor.open_doors = frozenset(door for door in Door if int(state.doors) >> door & 1)
    elif isinstance(actor, Walker):  # its limbs swing by these
        actor.control = WalkerControl((*actor.pose.heading(), 0.0), seen.speed_mps)
        actor.walked_m += math.hypot(actor.pose.x - before.x, actor.pose.y - before.y)


def _origin(actor: Actor, logged: LoggedActor, pose: Pose3d) -> Pose3d:
    """Where our body must stand to fill the logged box, which may lie anywhere about its origin."""
    shift_m = np.subtract(logged.centre_m, actor.centre_m)
    if not has_box(logged) or actor.blueprint.canopy_m or np.abs(shift_m).max() < 0.01:
        return pose
    return pose.compose(Pose3d(*shift_m.tolist()))


def _matched_lights(log: WorldLog, lights: list[TrafficLight]) -> dict[TrafficLight, int]:
    """The logged light that each of ours is. Ids differ between servers, so places decide."""
    logged = {v.actor.id: v.at(v.last_frame) for v in log.visits if v.actor.is_light}
    if not logged:
        return {}
    ids, matched = list(logged), {}
    places_m = np.array([(seen.state[:2], seen.box_pose[:2]) for seen in logged.values()])
    for light in lights:
        pole_m, trigger_m = light.pose.values()[:2], light.pose.to_parent_xy(*light.centre_m[:2])
        apart_m = np.linalg.norm(places_m - (pole_m, trigger_m), axis=-1)
        is_near = apart_m.min(axis=1) < SAME_LIGHT_WITHIN_M
        if is_near.any():
            # The trigger says which lanes a light governs, so it counts for more than the pole.
            matched[light] = ids[int(np.where(is_near, apart_m @ (1, 4), np.inf).argmin())]
    return matched
