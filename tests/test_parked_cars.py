"""Cars that are scenery: where they stand, and that the expert and the labels know of them."""

import itertools

import carla
import numpy as np
import pytest
import shapely
from stage import record, spawn
from test_carla_quirks import PARKED_LINCOLN, hero_at, reader_along, xyz

from data_collection.expert.level_cars import ASKS_EVERY_M, LevelCars
from pilot_core.frames import Pose, box_corners_m
from pilot_sim.towns import Towns
from pilot_sim.world.contacts import penetration
from pilot_sim.world.grid import cell_of
from pilot_sim.world.scenery import CLEARANCES_M, CROSSING_CLEARANCE_M
from pilot_sim.world.tags import Tag
from pilot_sim.world.town import Town
from pilot_sim.world.world import World

CAR = carla.CityObjectLabel.Car


@pytest.mark.parametrize("name", ["TownPilot", "TownCounty", "Town03", "Town10HD"])
def test_they_stand_on_the_ground_and_clear_of_every_lane_and_of_other_scenery(name):
    town = Town(Towns().file(name))
    world = World(town, 0, itertools.count(1))
    cars = world.scenery.parked_cars.by_roads_of(town.stretches.cells())
    assert cars
    for car in cars:
        at, tile = car.pose, cell_of(car.pose.x, car.pose.y)
        shape = shapely.Polygon(
            box_corners_m(Pose(at.x, at.y, np.radians(at.yaw_deg)), *car.half_size_m[:2])
        )
        lanes = [lane.outline for s in town.stretches_near(tile, 10) for lane in town.lanes_of(s)]
        assert shapely.distance(shape, lanes).min() > max(
            CROSSING_CLEARANCE_M, CLEARANCES_M["sidewalk"]
        )
        assert at.z == pytest.approx(world.terrain.land_at(at.x, at.y).z, abs=0.2)
        touched = [
            item for item in world.scenery.near(at, 3.0) if item is car or penetration(car, item)
        ]
        assert touched == [car]


def test_the_lidar_meets_one_where_the_level_says_and_so_does_the_expert(world):
    box = world.get_level_bbs(CAR)[0]
    lane = world.get_map().get_waypoint(box.location)
    hero, ahead = hero_at(world, lane), lane.next(12.0)[0].transform.location
    mesh = spawn(world, "static.prop.mesh", ahead.x, ahead.y, mesh_path=PARKED_LINCOLN)
    above = box.location + carla.Location(z=4.0)
    lidar = spawn(
        world, "sensor.lidar.ray_cast_semantic", *xyz(above), lower_fov=-89, upper_fov=-82
    )
    assert {(hit.object_tag, hit.object_idx) for hit in record(world, lidar, 2)[1]} == {
        (Tag.CAR, 0)
    }

    places_m = [xyz(found.location)[:2] for found in world.get_level_bbs(CAR)]
    for actor in (hero, mesh):
        assert np.linalg.norm(places_m - xyz(actor.get_location())[:2], axis=1).min() < 0.1
    others = reader_along(world, lane, 20).snapshot(world.tick()).others
    near = [body for body in others if np.hypot(*body.pose.position_m - xyz(box.location)[:2]) < 1]
    assert [(body.kind, body.id < 0) for body in near] == [("static", True)]
    assert near[0].half_size_m == pytest.approx(xyz(box.extent))
    on_road = [
        body.id
        for body in others
        if world.get_map().get_waypoint(carla.Location(*body.pose[:2]), False)
    ]
    assert on_road == [mesh.id]


def test_other_scenery_is_refused_by_name(world):
    with pytest.raises(RuntimeError):
        world.get_level_bbs(carla.CityObjectLabel.Buildings)


class Level:
    def __init__(self, *boxes):
        self.boxes = [
            carla.BoundingBox(carla.Location(x, 0, 0.7), carla.Vector3D(half, 0.9, 0.7))
            for x, half in boxes
        ]

    def get_level_bbs(self, label):
        return self.boxes if label == CAR else []


def test_parts_of_a_car_and_an_actor_that_no_snapshot_had_yet_are_not_more_cars():
    cars = LevelCars(Level((10.5, 0.5), (10, 2.3), (30, 2.3)), 75.0)
    assert len(cars.near(carla.Location(), lambda: np.zeros((1, 3)))) == 2
    (body,) = cars.near(carla.Location(), lambda: np.array([(0, 0, 0), (30.1, 0, 0)]))
    assert (body.pose.x_m, body.half_size_m[0]) == pytest.approx((10, 2.3))


def test_a_large_maps_later_tiles_are_asked_for_and_known_cars_keep_their_ids():
    level, hero_m = Level((ASKS_EVERY_M, 2.3)), lambda: np.zeros((1, 3))
    cars = LevelCars(level, 75.0)
    assert cars.near(carla.Location(), hero_m) == []
    (first,) = cars.near(carla.Location(ASKS_EVERY_M - 1), hero_m)
    level.boxes += Level((ASKS_EVERY_M + 20, 2.3)).boxes
    again, second = cars.near(carla.Location(ASKS_EVERY_M + 1), hero_m)
    assert first == again
    assert second.id != first.id


def test_a_recorded_drive_has_their_boxes(dataset):
    (route,) = dataset.all_routes()
    boxes = [box for index in range(route.frame_count()) for box in route.boxes(index)]
    assert {box.kind for box in boxes if box.id < 0} == {"static"}


def test_a_cyclist_leaves_no_parked_body_behind(world):
    lane = world.get_map().get_waypoint(carla.Location(215, -280))
    hero_at(world, lane)
    at = lane.next(15.0)[0].transform.location
    bicycle = spawn(world, "vehicle.diamondback.century", at.x, at.y)
    frame = world.tick()
    (box,) = world.get_level_bbs(carla.CityObjectLabel.Bicycle)
    assert box.extent.x == 0
    others = reader_along(world, lane, 20).snapshot(frame).others
    there = [body.id for body in others if np.hypot(*body.pose.position_m - xyz(at)[:2]) < 2]
    assert there == [bicycle.id]
