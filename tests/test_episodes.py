"""Episodes: their sensors, their traffic, and what they keep between one and the next."""

import gc
import itertools
import math
import weakref

import carla
import numpy as np
import pytest
from stage import NORTHBOUND

from data_collection.episodes.episode import Episode, Setup
from data_collection.episodes.grounds import Grounds
from data_collection.episodes.rows import BODY_ROW
from data_collection.episodes.sensing import LocalSensors
from data_collection.episodes.situations import GeneratedRoutes
from data_collection.episodes.state import visible_boxes
from data_collection.episodes.stepping import Equipment
from data_collection.episodes.wheel import at_the_wheel
from pilot_eval.builtin.sensors import MountedSensors
from pilot_sim.towns import COUNTY_TOWN, DEFAULT_TOWN, Towns
from pilot_sim.world.contacts import penetration
from pilot_sim.world.signals import Colour, TrafficLight
from planner.control import Control
from policy.rig import Radar


def episodes_in(town, family, seeds, cars=20):
    routes = GeneratedRoutes(Towns(), [town], [family])
    grounds = Grounds(routes.towns[0], 0)
    for seed in seeds:
        drawn = routes.draw(seed)
        yield Episode(grounds, Setup(drawn.route, drawn.traced, seed, cars), Equipment())


def steps_of(episode, seconds=60):
    """With the expert at the wheel."""
    next_controls = at_the_wheel(episode, None)
    while not episode.is_over and episode.time_s < seconds:
        episode.step(next_controls())
        yield [car for car in episode.traffic.cars if car.is_alive]


def overlapping(cars):
    return {(a, b) for a, b in itertools.combinations(cars, 2) if penetration(a.body, b.body)}


def test_for_the_same_poses_the_sensors_give_what_they_do_through_the_client(world, config):
    def staged(world):
        world.set_weather(carla.WeatherParameters(cloudiness=40, sun_altitude_angle=30, wetness=50))
        actors = []
        for type_id, x, y in (
            ("vehicle.lincoln.mkz_2020", 215, -200),
            ("vehicle.mercedes.sprinter", 211, -212),
            ("static.prop.trafficcone01", 216, -208),
        ):
            place = carla.Transform(carla.Location(x, y), carla.Rotation(yaw=NORTHBOUND["yaw"]))
            actors.append(world.spawn_actor(world.get_blueprint_library().find(type_id), place))
        return actors[0]

    radar = Radar(
        id="radar", x_m=2.5, y_m=0, z_m=0.8, yaw_deg=0, horizontal_fov_deg=60, vertical_fov_deg=9
    )
    specs = config.rig.model_copy(update={"radars": (radar,)}).specs()
    theirs = MountedSensors(world, staged(world), specs, seed=4)
    routes = GeneratedRoutes(Towns(), [DEFAULT_TOWN], ["free-driving"])
    grounds = Grounds(routes.towns[0], 0)
    local = grounds.restart(routes.draw(0).traced, None)
    ours = LocalSensors(staged(local), specs, seed=4)
    for _ in range(4):
        through_client = theirs.read(world.tick(), 0.0)
        local.tick()
    in_process = ours.read(is_observed=True, is_next_observed=False)
    assert in_process.keys() == through_client.keys()
    assert min(len(in_process[name][1]) for name in ("lidar", "radar")) > 20
    for name, (_, reading) in through_client.items():
        assert in_process[name][1] == pytest.approx(reading, abs=1e-4), name


def test_traffic_keeps_to_its_lanes_and_its_lights_and_does_not_touch():
    red_runs, touching, off_lane, met, waited = set(), set(), 0, set(), set()
    for seed, episode in enumerate(episodes_in(DEFAULT_TOWN, "free-driving", range(4))):
        world = episode.grounds.world
        for cars in steps_of(episode):
            for car in cars:
                body, light = car.body, world.signal_stopping(car.body)
                met.add((seed, car.id))
                lane = world.town.map.get_waypoint(car.get_location())
                off_lane += (
                    lane.transform.location.distance(car.get_location()) > lane.lane_width / 2
                )
                if isinstance(light, TrafficLight) and light.colour == Colour.RED:
                    has_passed = any(
                        2 < at.to_local_xy(body.pose.x, body.pose.y)[0] < 4 for at in light.triggers
                    )
                    (red_runs if has_passed else waited).add((seed, car.id))
            touching |= overlapping(cars)
    assert (off_lane, len(met) > 100, len(waited) > 15) == (0, True, True)
    assert len(red_runs) <= 2  # the rudest drivers take a late yellow
    assert not touching


def test_drivers_differ_and_change_lanes_and_there_is_life_beside_the_road():
    lanes, top_mps, shapes = {}, {}, set()
    for episode in episodes_in(COUNTY_TOWN, "ParkingCutIn", range(3)):
        for _ in steps_of(episode, 10):
            shapes |= {a.body.blueprint.shape or a.type_id for a in episode.world}
            shapes |= {a.type_id for a in episode.world}
    for seed, episode in enumerate(episodes_in(COUNTY_TOWN, "SequentialLaneChange", range(6))):
        for car in itertools.chain.from_iterable(steps_of(episode, 30)):
            at, key = episode.world.get_map().get_waypoint(car.get_location()), (seed, car.id)
            if not at.is_junction:
                lanes.setdefault((*key, at.road_id, at.section_id), set()).add(at.lane_id)
            top_mps[key] = max(top_mps.get(key, 0), math.hypot(*car.body.velocity_mps))
            shapes.add(car.body.blueprint.shape)
    assert sum(len(used) > 1 for used in lanes.values()) >= 3
    assert np.ptp(np.percentile(list(top_mps.values()), [30, 90])) > 2
    assert shapes >= {"walker", "bicycle", "motorcycle", "van", "static.prop.mesh"}


def test_the_expert_gets_through_that_traffic():
    for episode in episodes_in(COUNTY_TOWN, "free-driving", range(4)):
        for _ in steps_of(episode, 200):
            pass
        hits = [key for key, _ in episode.drive.infractions() if key.startswith("collisions")]
        assert (episode.ego.completion_percent, hits) == (100, [])


def test_nothing_of_an_episode_is_kept_after_the_next_has_begun():
    held, counts = [], []
    for episode in episodes_in(DEFAULT_TOWN, "crossing-walker", [1, 2, 3, 1, 2, 3]):
        for _ in steps_of(episode, 8):
            pass
        held += map(weakref.ref, episode.grounds.world.loose_actors.values())
        counts.append(len(episode.grounds.world.actors))
    gc.collect()
    assert counts[:3] == counts[3:]
    alive = {actor() for actor in held} - {None}
    assert alive == set(episode.grounds.world.loose_actors.values())


@pytest.mark.parametrize(("blocker_m", "seen_ahead_m"), [(0.75, [10, 16]), (1.9, [10])])
def test_the_state_has_a_walker_behind_a_car_but_not_behind_a_truck(blocker_m, seen_ahead_m):
    def box(y_m, half_size_m):
        return (0, y_m, 0, math.pi / 2, 0, 3, 0, *half_size_m, 0)

    rows = [box(0, (2.4, 0.9, 0.75)), box(16, (0.2, 0.2, 0.9)), box(10, (3, 1.2, blocker_m))]
    boxes = visible_boxes(np.array([*rows, box(61, (2, 1, 9))], BODY_ROW))
    shown = boxes[boxes[:, 3] > 0]
    assert shown[:, 0] == pytest.approx(seen_ahead_m)
    assert shown[0, 6:9] == pytest.approx([0, 3, 0], abs=1e-6)


def test_a_car_that_a_prop_blocks_does_not_hold_up_its_lane_for_good():
    episode = next(episodes_in(DEFAULT_TOWN, "control-loss", [1], cars=0))
    world = episode.world
    place = world.get_map().get_waypoint(carla.Location(*episode.dense.points_m[40])).transform
    world.spawn_actor(world.get_blueprint_library().find("static.prop.container"), place)
    car, last_m = episode.traffic.add_leader(20), None
    while car.is_alive and episode.time_s < 30:
        last_m = car.get_location().distance(place.location)
        episode.step(lambda: Control(brake=1.0))
    assert (car.is_alive, 3 < last_m < 9) == (False, True)
