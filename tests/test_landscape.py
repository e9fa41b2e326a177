"""CARLA's towns as a driver meets them: clear lanes, sound ground, and lights in plain sight."""

import itertools
from functools import cache

import carla
import numpy as np
import pytest

from pilot_sim.scene.scene import Scene
from pilot_sim.scene.textures import Material
from pilot_sim.sensors.rasteriser import rasterise
from pilot_sim.towns import Towns
from pilot_sim.world.contacts import penetration
from pilot_sim.world.lanes import pose_of
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.scenery import fixture
from pilot_sim.world.tags import Tag
from pilot_sim.world.town import Town
from pilot_sim.world.world import World

# Between them they have bridges, roundabouts, steep junctions and parking bays.
HILLY_TOWNS = ["Town03", "Town05", "Town15"]
LORRY_HALF_SIZE_M = (1.0, 1.25, 1.9)


@cache
def world_of(name):
    return World(Town(Towns().file(name)), 0, itertools.count(1))


@cache
def scene_of(name):
    return Scene(world_of(name))


def view(name, eye, width, height):
    """The mesh, and for each pixel of a 90° camera its triangle and inverse depth."""
    mesh = scene_of(name).around(eye)
    return mesh, *rasterise(mesh.triangles_m, np.linalg.inv(eye.matrix()), width, height, width / 2)


def surface_under(name, x, y, z):
    mesh, seen, inverse_depth = view(name, Pose3d(x, y, z + 3, pitch_deg=-90), 9, 9)
    return Tag(mesh.tags[seen[4, 4]]), z + 3 - 1 / inverse_depth[4, 4]


def things_in_the_way(world, pose, half_size_m):
    body = fixture("static.body", pose, half_size_m)
    return [item for item in world.scenery.near(pose, 2) if penetration(body, item)]


@pytest.mark.parametrize("name", HILLY_TOWNS)
def test_a_lorry_fits_every_lane_and_stays_at_its_level(name):
    world = world_of(name)
    poses = [pose_of(waypoint) for waypoint in world.town.map.generate_waypoints(3.0)]
    roadside = next(item for pose in poses for item in world.scenery.near(pose, 20))
    assert things_in_the_way(world, roadside.pose, LORRY_HALF_SIZE_M)
    for pose in poses:
        assert not things_in_the_way(world, pose, LORRY_HALF_SIZE_M), pose
        assert world.terrain.land_at(pose.x, pose.y).z < pose.z, pose
        # The map's own lanes disagree by up to 0.4 m where they cross on a hill.
        ground = world.terrain.ground_at(pose.x, pose.y, pose.z)
        assert ground.z == pytest.approx(pose.z, abs=0.5), pose


@pytest.mark.parametrize("name", ["Town01", "Town04", "Town06", "Town07", "Town10HD", *HILLY_TOWNS])
def test_every_pole_stands_on_the_ground_and_outside_the_lanes(name):
    world = world_of(name)
    poles = [signal.pose for signal in world.signals if signal.has_pole]
    assert poles
    for pose in poles:
        foot = carla.Location(pose.x, pose.y, pose.z)
        lane = world.town.map.get_waypoint(foot)
        assert lane.transform.location.distance_2d(foot) > lane.lane_width / 2, pose
        assert pose.z == pytest.approx(lane.transform.location.z, abs=0.2), pose


@pytest.mark.parametrize("name", ["Town02", *HILLY_TOWNS])
def test_every_light_shows_a_lit_lamp_to_each_of_its_lanes(name):
    world = world_of(name)
    assert world.lights
    for light in world.lights:
        for trigger in light.triggers:
            lane = world.town.map.get_waypoint(carla.Location(trigger.x, trigger.y, trigger.z))
            mesh, seen, _ = view(name, pose_of(lane.previous(10)[0], lift_m=2), 800, 450)
            shown = mesh.select(np.unique(seen[seen >= 0]))
            assert light.id in shown.actor_ids[shown.paint[:, 3] == Material.GLOWING], trigger


@pytest.mark.parametrize("name", ["Town01", "Town05", "Town10HD"])
def test_pedestrian_crossings_walkers_have_room_at_every_junction(name):
    """Where scenario_runner puts them. It skips the scenario if one cannot be spawned."""
    world, places = world_of(name), []
    for entry, _ in world.town.map.get_topology():
        lane = entry.previous(0.5)[0]
        if entry.is_junction and not lane.is_junction:
            for _ in range(8):
                if lane and lane.lane_type != carla.LaneType.Sidewalk:
                    lane = lane.get_right_lane()
            if lane and lane.lane_type == carla.LaneType.Sidewalk:
                kerb = pose_of(lane)
                offsets_m = ((0.4, 1.5), (1.0, 2.5), (1.6, 0.5))
                places += [Pose3d(*kerb.to_parent_xy(*at), kerb.z + 0.5) for at in offsets_m]
    assert len(places) > 30
    assert [at for at in places if things_in_the_way(world, at, (0.2, 0.2, 0.9))] == []


def test_a_crosswalk_on_a_hill_lies_on_the_road():
    for x in np.arange(150, 151, 0.25):
        assert surface_under("Town03", x, -144.1, 7.8)[1] == pytest.approx(7.8, abs=0.25)


def test_the_gaps_between_a_sloping_junctions_lanes_are_paved_and_have_no_rail():
    assert surface_under("Town15", -118.2, 165.2, 151.5)[0] == Tag.ROAD
    assert not things_in_the_way(world_of("Town15"), Pose3d(-199.1, -616.4, 158.2), (0.5, 0.5, 1))


def test_a_car_at_the_edge_of_a_wide_parking_bay_does_not_sink():
    ground = world_of("Town15").terrain.ground_at(-155.2, 191.8, 152.9)
    assert ground.z == pytest.approx(152.9, abs=0.2)
