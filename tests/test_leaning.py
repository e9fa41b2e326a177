"""A car's body pitches and rolls, and neither the LiDAR tracks nor the labels are misled."""

import itertools

import carla
import numpy as np
import pytest

from agent.sensor_path import DenseRoute, SensorPath
from data_collection.episodes.local_world import LocalBlueprint, LocalWorld
from data_collection.episodes.sensing import LocalSensors
from pilot_core.frames import Pose
from pilot_core.gnss import GeoReference
from pilot_core.road_options import RoadOption
from pilot_sim.scene.scene import Scene
from pilot_sim.world.suspension import Suspension
from pilot_sim.world.world import World
from planner.localisation import Motion
from planner.tracking.tracker import Tracker

FIELD_M = (-3000.0, 0.0)  # open, level ground, far from the town
MANOEUVRES = {
    "an emergency stop": (9.0, lambda time_s: {"brake": float(time_s > 0.6)}),
    "a turn at a junction": (7.0, lambda time_s: {"throttle": 0.5, "steer": 0.3}),
    "a fast bend": (14.0, lambda time_s: {"throttle": 0.6, "steer": -0.14}),
    "a swerve": (
        12.0,
        lambda time_s: {"throttle": 0.6, "steer": 0.25 * np.sign(np.sin(4 * time_s))},
    ),
}


def driven(town, manoeuvre, with_cars=False):
    """The car after each tick."""
    inner = World(town, 0, itertools.count(1))
    world, (speed_mps, control_at) = LocalWorld(inner, Scene(inner), []), MANOEUVRES[manoeuvre]
    lincoln, (x_m, y_m) = LocalBlueprint("vehicle.lincoln.mkz_2020"), FIELD_M
    floor_m = inner.terrain.floor_m
    car = world.spawn_actor(lincoln, carla.Transform(carla.Location(x_m, y_m, floor_m)))
    car.set_target_velocity(carla.Vector3D(speed_mps, 0, 0))
    for tick in range(60):
        car.apply_control(carla.VehicleControl(**control_at(tick / 20)))
        world.tick()
        yield car


def leans_deg(town, manoeuvre):
    return np.array(
        [(car.body.pose.pitch_deg, car.body.pose.roll_deg) for car in driven(town, manoeuvre)]
    )


def test_the_nose_dips_in_a_stop_and_comes_up_again(town):
    pitch_deg, roll_deg = leans_deg(town, "an emergency stop").T
    assert -2.0 < pitch_deg.min() < -1.0  # a log from CARLA has 1.4° in a stop from 5 m/s
    assert abs(pitch_deg[-1]) < 0.1
    assert not roll_deg.any()


def test_the_body_leans_out_of_a_turn(town):
    assert leans_deg(town, "a turn at a junction")[-1, 1] < -2.0
    assert 2.0 < leans_deg(town, "a fast bend")[-1, 1] < 5.5


@pytest.mark.parametrize("dt_s", [0.001, 0.05, 1.0])
def test_the_springs_settle_at_any_length_of_tick(dt_s):
    suspension = Suspension()
    for _ in range(round(10 / dt_s)):
        suspension.advance(-1000.0, 2.0, dt_s)
    assert (suspension.pitch_deg, suspension.roll_deg) == pytest.approx((-2.76, -1.09), abs=0.01)


def tracked(town, rig, manoeuvre, cones_m=()):
    """The car's pose and its obstacles, four times a second."""
    route = DenseRoute(
        np.outer(range(9), (1, 0, 0)), [RoadOption.LANEFOLLOW] * 9, Pose(), GeoReference(0.0, 0.0)
    )
    tracker, mounted = Tracker(), None
    rig = rig.model_copy(update={"cameras": ()})
    for tick, car in enumerate(driven(town, manoeuvre)):
        at = car.body.pose
        pose = Pose(at.x, at.y, np.radians(at.yaw_deg))
        if not mounted:
            mounted, sensors = LocalSensors(car, rig.specs(), 0), SensorPath(rig, route)
            for x_m, y_m in cones_m:
                place = carla.Transform(carla.Location(x_m, y_m, at.z))
                car.get_world().place(LocalBlueprint("static.prop.trafficcone01"), place)
            continue
        sensors.place(mounted.read(True, True), tick / 20, pose, Motion(0.0))
        if tick % 5 == 0:
            yield pose, tracker.update(sensors.observe().lidar_m, pose, tick / 20)


@pytest.mark.parametrize("manoeuvre", MANOEUVRES)
def test_open_ground_is_no_obstacle_to_a_leaning_car(town, config, manoeuvre):
    counts = [len(found.cells_m) for _, found in tracked(town, config.rig, manoeuvre)]
    assert counts == [0] * 11


@pytest.mark.parametrize("manoeuvre", MANOEUVRES)
def test_a_leaning_car_sees_what_stands_around_it_as_standing(town, config, manoeuvre):
    track_m = np.array([car.body.pose.values()[:2] for car in driven(town, manoeuvre)])
    grid_m = 9.0 * np.reshape(np.mgrid[-2:7, -5:5].T, (-1, 2)) + FIELD_M
    cones_m = grid_m[np.linalg.norm(grid_m[:, None] - track_m, axis=2).min(axis=1) > 4.0]
    for pose, found in tracked(town, config.rig, manoeuvre, cones_m.tolist()):
        apart_m = np.linalg.norm(pose.to_parent(found.cells_m)[:, None] - cones_m, axis=2)
        is_near = np.linalg.norm(cones_m - pose.position_m, axis=1) < 14.0
        assert apart_m.min(axis=0)[is_near].max() < 0.6
        assert apart_m.min(axis=1).max() < 0.7
        speeds_mps = np.hypot(*np.nan_to_num(found.velocities_mps).T)
        assert speeds_mps[np.hypot(*found.cells_m.T) < 20].max() < 1.0  # a level car's jitter too
