"""CARLA's server reports boxes and large maps oddly. Ours does too, and the expert copes."""

import cmath
import gzip
import itertools
import json
import math
import random
import re
from pathlib import Path
from types import SimpleNamespace

import carla
import numpy as np
import pytest
from stage import run, spawn
from support import running_server

from agent.sensor_path import DenseRoute
from data_collection.dataset.simlingo import SimlingoRoute
from data_collection.episodes.local_world import LocalWorld
from data_collection.expert.world_reader import WorldReader
from pilot_core.actor_boxes import body_box, governed_lanes, trigger_box, unturned_m
from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption
from pilot_sim.scene.scene import Scene
from pilot_sim.towns import DEFAULT_TOWN, Towns, junctions, opendrive
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.town import Town
from pilot_sim.world.world import World

LINCOLN = "vehicle.lincoln.mkz_2020"
PARKED_LINCOLN = "/Game/Carla/Static/Car/4Wheeled/ParkedVehicles/Lincoln/SM_LincolnParked"
LINCOLN_HALF_M = np.array([2.446, 0.918, 0.745])
MOVED_M = (4100.0, -2700.0)  # the large map is our town, moved by this and turned
TURNED_DEG = 35.0
ACTIVE_M = 120.0


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def moved(match):
    pose = Pose(*MOVED_M, math.radians(TURNED_DEG))
    x_m, y_m = pose.to_parent((float(match[1]), float(match[2])))
    return f'x="{x_m}" y="{y_m}" hdg="{float(match[3]) + pose.yaw_rad}"'


@pytest.fixture(scope="module")
def large_client(tmp_path_factory):
    maps, text = tmp_path_factory.mktemp("maps"), Towns().file(DEFAULT_TOWN).read_text()
    (maps / "Town11.xodr").write_text(re.sub(r'x="(\S+)" y="(\S+)" hdg="(\S+)"', moved, text))
    with running_server(maps, "--maps", maps, "--town=Town11") as port:
        client = carla.Client("127.0.0.1", port, 2)
        client.set_timeout(60.0)
        settings = carla.WorldSettings(True, fixed_delta_seconds=0.05)
        settings.actor_active_distance, settings.tile_stream_distance = ACTIVE_M, ACTIVE_M
        client.get_world().apply_settings(settings)
        yield client


@pytest.fixture
def large(large_client):
    world = large_client.get_world()
    yield world
    for actor in world.get_actors():
        if actor.type_id.startswith(("vehicle", "static")):
            actor.destroy()
    world.tick()


def hero_at(world, lane):
    at, yaw_deg = lane.transform.location, lane.transform.rotation.yaw
    hero = spawn(world, LINCOLN, at.x, at.y, at.z + 0.1, yaw_deg, role_name="hero")
    world.tick()
    return hero


def reader_along(world, start, length_m):
    lanes = [start]
    while len(lanes) < length_m:
        lanes.append(lanes[-1].next(1.0)[0])
    points_m = np.array([xyz(lane.transform.location) for lane in lanes])
    route = DenseRoute(points_m, [RoadOption.LANEFOLLOW] * length_m, Pose(), (0.0, 0.0))
    return WorldReader(world, route)


def approaches(world):
    """Each light with a lane that it governs, 3 m before the junction, as the map has them."""
    town = world.get_map()
    for light in world.get_actors().filter("traffic.traffic_light"):
        for lane in light.get_affected_lane_waypoints():
            if lane and lane.lane_type == carla.LaneType.Driving:
                while lane.is_junction:
                    lane = lane.previous(0.1)[0]
                yield light, town.get_waypoint(lane.previous(3.0)[0].transform.location)


def test_far_actors_are_dormant_until_the_hero_comes(large):
    light, lane = next(approaches(large))
    far = next(at for at in large.get_map().get_spawn_points()
               if at.location.distance(light.get_location()) > 2 * ACTIVE_M)  # fmt: skip
    hero = hero_at(large, large.get_map().get_waypoint(far.location))
    at = lane.transform.location
    car, cone = (
        spawn(large, LINCOLN, at.x, at.y, 2.0),
        spawn(large, "static.prop.haybale", at.x + 9, at.y, 2.0),
    )
    run(large, 1)
    assert all(actor.is_dormant and actor.is_alive for actor in (light, car, cone))
    assert hero.is_active
    assert car.get_location().z > 1.9
    assert light.get_group_traffic_lights() == []
    assert list(large.get_vehicles_light_states()) == [hero.id]
    with pytest.raises(RuntimeError):
        light.get_light_boxes()

    hero.set_transform(lane.previous(20.0)[0].transform)
    run(large, 1)
    assert all(actor.is_active for actor in (light, car, cone))
    assert max(car.get_location().z, cone.get_location().z) < 0.3
    assert light.get_group_traffic_lights()


def test_light_boxes_are_given_from_the_middle_of_the_heros_tile(large):
    light, lane = next(approaches(large))
    hero_at(large, lane)
    origin_m = xyz(light.get_location()) - xyz(light.get_light_boxes()[0].location)
    assert origin_m[:2] % 2000 == pytest.approx((1000, 1000), abs=1.0)
    assert np.abs(origin_m - xyz(lane.transform.location)).max() < 2000


def test_the_expert_starts_far_from_a_light_and_then_finds_its_lamps(large):
    light, lane = next(approaches(large))
    lanes = [lane]
    while len(lanes) < 2.5 * ACTIVE_M:
        lanes.insert(0, lanes[0].previous(1.0)[0])
    start, points_m = lanes[0], np.array([xyz(it.transform.location) for it in lanes])
    hero = hero_at(large, start)
    assert light.is_dormant
    route = DenseRoute(points_m, [RoadOption.LANEFOLLOW] * len(lanes), Pose(), (0.0, 0.0))
    reader = WorldReader(large, route)
    assert reader.snapshot(large.tick()).stop_lines

    hero.set_transform(lanes[-30].transform)
    lines = reader.snapshot(large.tick()).stop_lines
    line = min(lines, key=lambda line: abs(line.along_m - len(lanes)))
    assert line.faces_m[0] == pytest.approx(xyz(light.get_location()) + (0, 0, 2.7), abs=0.3)


def test_only_the_tiles_around_the_hero_have_their_parked_cars(large):
    hero = hero_at(large, next(approaches(large))[1])
    assert len(large.get_level_bbs(carla.CityObjectLabel.Car)) > 1
    hero.set_location(hero.get_location() + carla.Location(x=5000))
    large.tick()
    assert len(large.get_level_bbs(carla.CityObjectLabel.Car)) == 1


def test_a_trigger_volume_lies_on_the_worlds_axes(large):
    for light in large.get_actors().filter("traffic.traffic_light"):
        yaw_deg = light.get_transform().rotation.yaw + light.trigger_volume.rotation.yaw
        assert math.remainder(yaw_deg, 360.0) == pytest.approx(0.0, abs=1e-3)


def wide_crossroads(lanes, turn_deg, control):
    town, section = (
        opendrive.Map("Wide"),
        opendrive.CrossSection(3.5, 0.0, 0.3, 3.0, "solid", "solid"),
    )
    arms = []
    for quarter in range(4):
        outward = cmath.rect(1.0, math.radians(turn_deg + 90 * quarter))
        arm, _ = town.add_road(outward * (3.5 * lanes + 6), outward, [(60.0, 0.0)], lanes)
        opendrive.add_lanes(arm.road, section.lanes(lanes, "biking"), "solid", two_way=True)
        arms.append(arm)
    junction = junctions.add_crossroads(town, section, arms)
    junctions.add_signals(town, junction, section, arms, control, random.Random(0))
    world = World(Town(Path("Wide"), town.text().encode()), 0, itertools.count(1))
    return LocalWorld(world, Scene(world), world.signals)


@pytest.mark.parametrize("control", ["lights", "all-way stop"])
@pytest.mark.parametrize("turn_deg", [0, 15, 30, 45, 60])
@pytest.mark.parametrize("lanes", [1, 4])
def test_the_expert_finds_one_line_on_every_lane_of_an_approach(lanes, turn_deg, control):
    world = wide_crossroads(lanes, turn_deg, control)
    town, signals = world.get_map(), world.get_actors()
    world.place_ego()
    assert len(signals) == 4
    for signal in signals:
        assert len(governed_lanes(town, signal)) == len(signal.body.triggers) == lanes
        assert trigger_box(signal).half_size_m[0] == pytest.approx(1.75 * lanes, abs=1.76)
        for trigger in signal.body.triggers:
            start = town.get_waypoint(carla.Location(trigger.x, trigger.y)).previous(20.0)[0]
            reader = reader_along(world, start, 70)
            reader.meet_new_actors(world)
            assert [line.along_m for line in reader.stop_lines()] == [pytest.approx(23.0, abs=1.0)]


def test_an_unknown_prop_is_given_room_for_either_size_that_fits():
    turn = np.eye(3)
    turn[:2, :2] = Pose(yaw_rad=math.radians(60)).rotation
    for half_size_m in ((2.0, 0.5, 1.0), (1.0, 2.0, 0.5)):
        found_m = unturned_m(np.abs(turn @ half_size_m), turn, None)
        assert np.all(np.add(found_m, 1e-6) >= half_size_m)
        assert max(found_m) <= math.hypot(*half_size_m[:2])


@pytest.mark.parametrize("yaw_deg", [0, 20, 45, 69, 90, 135, -60, -111])
def test_a_props_box_is_turned_into_the_world_and_the_expert_turns_it_back(world, yaw_deg):
    start = world.get_map().get_waypoint(carla.Location(215, -280))
    hero_at(world, start)
    mesh = {"mesh_path": PARKED_LINCOLN, "scale": 0.9}
    parked = spawn(world, "static.prop.mesh", 220, -300, 0, yaw_deg, **mesh)
    sign = spawn(world, "static.prop.trafficwarning", 220, -310, 0, yaw_deg)
    turned_m = Pose(yaw_rad=math.radians(yaw_deg)).to_parent(0.9 * LINCOLN_HALF_M[:2])
    assert xyz(parked.bounding_box.extent)[:2] == pytest.approx(np.abs(turned_m), abs=1e-3)

    seen = {body.id: body for body in reader_along(world, start, 20).snapshot(world.tick()).others}
    assert seen[parked.id].half_size_m == pytest.approx(0.9 * LINCOLN_HALF_M, abs=0.05)
    assert seen[parked.id].z_m - parked.get_location().z == pytest.approx(0.9 * 0.745, abs=0.01)
    assert seen[sign.id].half_size_m == pytest.approx((1.185, 1.435, 1.785), abs=1e-3)


@pytest.mark.parametrize("yaw_deg", [0, 35, 60, 90, -150])
def test_simlingos_props_get_their_true_sizes(tmp_path, config, yaw_deg):
    ego, prop = Pose3d(yaw_deg=25.0), Pose3d(pitch_deg=2.0, yaw_deg=yaw_deg)
    sizes_m = {"static_car": LINCOLN_HALF_M, "static_trafficwarning": (1.185, 1.435, 1.785)}
    boxes = [
        {"class": name, "position": (9, 3, 0), "yaw": math.radians(yaw_deg - 25.0)}
        | {"extent": np.abs(prop.matrix()[:3, :3] @ half_m)[[1, 0, 2]].tolist()}
        for name, half_m in sizes_m.items()
    ]
    boxes[0] |= {"mesh_path": PARKED_LINCOLN, "matrix": prop.matrix().tolist()}
    files = {f"measurements/{n:04}": {"ego_matrix": ego.matrix().tolist()} for n in range(9)}
    for name, content in (files | {"boxes/0000": boxes}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(content).encode()))
    found_m = [box.extent for box in SimlingoRoute(tmp_path, config.rig).boxes(0)]
    assert np.abs(np.subtract(found_m, list(sizes_m.values()))).max() < 0.1


def test_debris_on_a_slope_stays_flat(world):
    start = world.get_map().get_waypoint(carla.Location(215, -280))
    hero_at(world, start)
    tilted = carla.Transform(carla.Location(215, -300), carla.Rotation(pitch=6.0, yaw=-90.0))
    debris = world.spawn_actor(
        world.get_blueprint_library().find("static.prop.dirtdebris01"), tilted
    )
    debris.set_simulate_physics(False)
    assert debris.bounding_box.extent.z > 0.15
    others = reader_along(world, start, 20).snapshot(world.tick()).others
    (body,) = (body for body in others if body.id == debris.id)
    assert body.half_size_m == pytest.approx((0.93, 0.755, 0.075), abs=1e-3)


@pytest.mark.parametrize(("step_m", "speed_mps"), [(0.0, 0.0), (0.9, 18.0), (10.0, 0.0)])
def test_a_car_that_is_teleported_along_has_the_speed_at_which_it_moves(world, step_m, speed_mps):
    start = world.get_map().get_waypoint(carla.Location(215, -280))
    hero_at(world, start)
    car, reader = spawn(world, LINCOLN, 215, -320), reader_along(world, start, 20)
    car.set_simulate_physics(False)
    for tick in range(3):
        car.set_location(carla.Location(215, -320 + step_m * tick))
        reader.snapshot(frame := world.tick())
    assert car.get_velocity().length() == 0
    (body,) = (body for body in reader.snapshot(frame).others if body.id == car.id)
    assert body.velocity_mps == pytest.approx((0.0, speed_mps), abs=0.01)


@pytest.mark.parametrize(("extent_m", "half_m"), [(2.0, 2.0), (math.inf, 0.0), (math.nan, 0.0)])
def test_a_mesh_with_carlas_default_scale_or_with_no_size_has_a_box(extent_m, half_m):
    prop = SimpleNamespace(
        type_id="static.prop.mesh",
        attributes={"scale": "1.0f", "mesh_path": ""},
        bounding_box=carla.BoundingBox(carla.Location(), carla.Vector3D(extent_m, 1, 1)),
    )
    assert body_box(prop).half_size_m[0] == half_m
