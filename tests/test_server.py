"""The embedded server, as the official client sees it."""

import math
import socket
from queue import Queue

import carla
import numpy as np
import pytest
from support import running_server

from planner.gnss import GeoReference

NORTHBOUND = {"x": 215.0, "yaw": -90.0}  # a lane whose light has its trigger at y = -234.9


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server")) as port:
        yield port


@pytest.fixture(scope="module")
def client(port):
    client = carla.Client("127.0.0.1", port, 2)
    client.set_timeout(60.0)
    client.get_world().apply_settings(carla.WorldSettings(True, fixed_delta_seconds=0.05))
    return client


@pytest.fixture
def world(client):
    world = client.get_world()
    world.reset_all_traffic_lights()
    yield world
    for actor in world.get_actors():
        if actor.type_id.startswith(("vehicle", "walker", "sensor", "static")):
            actor.destroy()
    world.tick()


def spawn(world, type_id, x=0.0, y=0.0, z=0.0, yaw=0.0, parent=None, **attributes):
    blueprint = world.get_blueprint_library().find(type_id)
    for name, value in attributes.items():
        blueprint.set_attribute(name, str(value))
    transform = carla.Transform(carla.Location(x, y, z), carla.Rotation(yaw=yaw))
    return world.spawn_actor(blueprint, transform, attach_to=parent)


def car(world, y, **more):
    return spawn(world, "vehicle.lincoln.mkz_2020", y=y, **NORTHBOUND, **more)


def record(world, sensor, ticks):
    queue, readings = Queue(), []
    sensor.listen(queue.put)
    for _ in range(ticks):
        frame = world.tick()
        while (reading := queue.get(timeout=60)).frame != frame:
            pass
        readings.append(reading)
    sensor.stop()
    return readings


def run(world, seconds):
    for _ in range(round(seconds * 20)):
        world.tick()


def test_a_dropped_car_lands_accelerates_turns_right_and_brakes(world):
    vehicle = car(world, -170, z=0.5)
    vehicle.apply_control(carla.VehicleControl(throttle=0.5))
    run(world, 3)
    assert vehicle.get_location().z == pytest.approx(0)
    assert -7 < vehicle.get_velocity().y < -4
    vehicle.apply_control(carla.VehicleControl(steer=0.2, brake=math.nan))
    run(world, 1.5)
    assert vehicle.get_velocity().length() == 0
    assert -88 < vehicle.get_transform().rotation.yaw < -70


def test_a_crash_is_reported_and_the_bodies_stay_apart(world):
    vehicle, hits = car(world, -170), []
    prop = spawn(world, "static.prop.container", y=-180, **NORTHBOUND)
    bumper = spawn(world, "sensor.other.collision", parent=vehicle)
    bumper.listen(lambda event: hits.append(event.other_actor.id))
    vehicle.apply_control(carla.VehicleControl(throttle=1.0))
    run(world, 4)
    bumper.stop()
    assert set(hits) == {prop.id}
    assert vehicle.get_location().y == pytest.approx(-180 + 0.95 + 2.446, abs=0.01)
    with pytest.raises(RuntimeError, match="collision at spawn position"):
        car(world, -176)


def test_a_head_on_crash_happens_at_speed_or_the_leaderboard_would_ignore_it(world):
    vehicle, speeds_mps, frames = car(world, -170), {}, Queue()
    spawn(world, "static.prop.container", y=-180, **NORTHBOUND)
    bumper = spawn(world, "sensor.other.collision", parent=vehicle)
    bumper.listen(lambda event: frames.put(event.frame))
    vehicle.apply_control(carla.VehicleControl(throttle=1.0))
    for _ in range(60):
        frame = world.tick()
        speeds_mps[frame] = vehicle.get_velocity().length()
    first_frame = frames.get(timeout=60)
    bumper.stop()
    assert speeds_mps[first_frame] > 5
    assert speeds_mps[first_frame + 1] < 0.1


def test_a_walker_steps_down_from_the_kerb(world):
    walker = spawn(world, "walker.pedestrian.0001", x=219, y=-180, z=1.5)
    run(world, 1)
    on_sidewalk = walker.get_location()
    walker.apply_control(carla.WalkerControl(carla.Vector3D(-1, 0, 0), 2.0))
    run(world, 2)
    step = walker.get_location() - on_sidewalk
    assert (step.x, step.z) == pytest.approx((-4.0, -0.15), abs=1e-3)


def test_a_light_cycles_and_the_camera_shows_its_lamp(world):
    vehicle = car(world, -232)
    world.tick()
    light = vehicle.get_traffic_light()
    camera = spawn(
        world, "sensor.camera.rgb", y=-222, z=2, **NORTHBOUND, image_size_x=400, image_size_y=200
    )
    head = light.get_light_boxes()[0].location
    u, v = (
        round(200 + 200 * (head.x - 215) / (-222 - head.y)),
        round(100 - 200 * (head.z - 2) / (-222 - head.y)),
    )

    def lamp_colours():
        image = np.frombuffer(record(world, camera, 1)[0].raw_data, np.uint8).reshape(200, 400, 4)
        patch = image[v - 9 : v + 9, u - 2 : u + 2].astype(int)
        redness = patch[..., 2] - patch[..., 1]
        return {"red": redness.max() > 180, "green": redness.min() < -180}

    assert (light.state, lamp_colours()) == (
        carla.TrafficLightState.Red,
        {"red": True, "green": False},
    )
    run(world, 15.5)
    assert (light.state, lamp_colours()) == (
        carla.TrafficLightState.Green,
        {"red": False, "green": True},
    )
    assert [other.state for other in light.get_group_traffic_lights()].count(light.state) == 1


def test_lidar_sweeps_half_a_turn_a_tick_and_finds_a_prop(world):
    spawn(world, "static.prop.container", x=214, y=-190, yaw=-90)
    attributes = {"range": 85, "channels": 64, "points_per_second": 600000}
    lidar = spawn(world, "sensor.lidar.ray_cast", y=-180, z=2, **NORTHBOUND, **attributes)
    left, right = (
        np.frombuffer(m.raw_data, "f4").reshape(-1, 4).copy() for m in record(world, lidar, 2)
    )
    assert left[:, 1].max() < 0.01
    assert right[:, 1].min() > -0.01
    assert 12000 < len(left) < 17000
    assert left[:, 3] == pytest.approx(
        np.exp(-0.004 * np.linalg.norm(left[:, :3], axis=1)), abs=1e-4
    )
    x, y, z, _ = left.T
    face = (x > 0) & (x < 15) & (y > -2) & (z > -1.9) & (z < -0.8)
    assert np.median(x[face]) == pytest.approx(10 - 0.95, abs=0.001)
    assert (y[face].min(), y[face].max()) == pytest.approx((-1.55, -0.45), abs=0.08)


def test_gnss_and_imu_have_the_noise_that_was_asked_for(world):
    vehicle = car(world, -170)
    gnss = spawn(
        world, "sensor.other.gnss", parent=vehicle, noise_lon_stddev=5e-6, noise_alt_bias=3
    )
    fixes = np.array([(m.latitude, m.longitude, m.altitude) for m in record(world, gnss, 300)])
    assert fixes.std(axis=0) == pytest.approx((0, 5e-6, 0), abs=7e-7)
    assert fixes[0, 2] == pytest.approx(3)
    assert np.abs(GeoReference(0, 0).mercator_m(*fixes.mean(axis=0)[:2])) == pytest.approx(
        (215, 170), abs=0.3
    )
    imu = spawn(world, "sensor.other.imu", parent=vehicle, yaw=90, noise_accel_stddev_z=0.015)
    readings = record(world, imu, 300)
    upward = np.array([m.accelerometer.z for m in readings])
    assert (upward.mean(), upward.std()) == pytest.approx((9.81, 0.015), abs=0.003)
    assert readings[0].compass == pytest.approx(math.pi / 2, abs=1e-5)


def test_what_the_server_lacks_is_named(client, world):
    with pytest.raises(RuntimeError, match="Unknown town 'Atlantis'"):
        client.load_world("Atlantis")
    with pytest.raises(RuntimeError, match="cast_ray"):
        world.cast_ray(carla.Location(), carla.Location(1, 0, 0))
    with pytest.raises(RuntimeError, match="fov must be from 1 to 179"):
        spawn(world, "sensor.camera.rgb", fov=200)


def test_nonsense_costs_only_its_own_connection(port, world):
    with socket.create_connection(("127.0.0.1", port), timeout=10) as stranger:
        stranger.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert stranger.recv(1) == b""
    assert world.tick() + 1 == world.tick()
