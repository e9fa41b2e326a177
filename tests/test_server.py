"""The embedded server, as the official client sees it."""

import math
import socket
import subprocess
import sys
from queue import Queue

import carla
import numpy as np
import pytest
from stage import NORTHBOUND, car, record, run, spawn
from support import running_server
from test_valid_maps import ROAD, WIDTH


def test_a_dropped_car_lands_accelerates_turns_right_and_brakes(world):
    vehicle = car(world, -170, z=0.5)
    vehicle.apply_control(carla.VehicleControl(throttle=0.5))
    run(world, 3)
    assert vehicle.get_location().z == pytest.approx(0)
    assert -4 < vehicle.get_velocity().y < -2.5
    vehicle.apply_control(carla.VehicleControl(steer=0.5))
    run(world, 0.5)
    vehicle.apply_control(carla.VehicleControl(brake=math.nan))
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
    assert vehicle.get_location().y == pytest.approx(-180 + 0.965 + 2.446, abs=0.01)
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


@pytest.mark.parametrize(("door", "hit"), [("FL", True), ("All", True), ("FR", False)])
def test_an_open_door_is_seen_and_stops_a_car_on_its_side(world, door, hit):
    vehicle, hits = car(world, -170), []
    parked = spawn(world, "vehicle.mercedes.coupe_2020", x=217.3, y=-180, yaw=-90)
    parked.set_simulate_physics(False)
    parked.open_door(getattr(carla.VehicleDoor, door))
    beam = {"horizontal_fov": 1, "vertical_fov": 1, "range": 20}
    radar = spawn(world, "sensor.other.radar", x=215.8, y=-175, z=0.8, yaw=-90, **beam)
    assert len(record(world, radar, 1)[0]) == 75 * hit
    bumper = spawn(world, "sensor.other.collision", parent=vehicle)
    bumper.listen(lambda event: hits.append(event.other_actor.id))
    vehicle.apply_control(carla.VehicleControl(throttle=0.6))
    run(world, 4)
    bumper.stop()
    assert set(hits) == ({parked.id} if hit else set())
    assert (vehicle.get_location().y > -182) == hit


def test_a_parked_mesh_is_a_solid_car_and_other_meshes_are_refused(world):
    path = "/Game/Carla/Static/Car/4Wheeled/ParkedVehicles/Lincoln/SM_LincolnParked"
    parked = spawn(world, "static.prop.mesh", y=-180, **NORTHBOUND, mesh_path=path, scale=0.9)
    assert parked.bounding_box.extent.y == pytest.approx(0.9 * 2.446)  # on the world's axes
    lidar = spawn(world, "sensor.lidar.ray_cast_semantic", y=-174, z=2, **NORTHBOUND)
    points = [point for sweep in record(world, lidar, 2) for point in sweep]
    assert {p.object_tag for p in points if p.object_idx == parked.id} == {
        carla.CityObjectLabel.Car
    }
    with pytest.raises(RuntimeError, match="collision at spawn position"):
        car(world, -178)
    with pytest.raises(RuntimeError, match="not have the mesh '/Game/Tree'"):
        spawn(world, "static.prop.mesh", mesh_path="/Game/Tree")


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


def test_what_the_server_lacks_is_named(client, world):
    with pytest.raises(RuntimeError, match="Unknown town 'Atlantis'"):
        client.load_world("Atlantis")
    with pytest.raises(RuntimeError, match="cast_ray"):
        world.cast_ray(carla.Location(), carla.Location(1, 0, 0))
    with pytest.raises(RuntimeError, match="fov must be from 1 to 179"):
        spawn(world, "sensor.camera.rgb", fov=200)
    with pytest.raises(RuntimeError, match="navigation mesh"):
        spawn(world, "controller.ai.walker")


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda client, v: v.add_impulse(carla.Vector3D(1, 0, 0)), "add_actor_impulse"),
        (lambda client, v: v.set_target_angular_velocity(carla.Vector3D(x=9)), "roll and pitch"),
        (
            lambda client, v: client.apply_batch([carla.command.ApplyTorque(v, carla.Vector3D())]),
            "ApplyTorque",
        ),
    ],
)
def test_a_setter_that_it_lacks_fails_the_next_tick(client, world, change, name):
    change(client, car(world, -170))
    with pytest.raises(RuntimeError, match=name):
        world.tick()
    assert world.tick() + 1 == world.tick()


def test_it_listens_elsewhere_only_when_told(port, tmp_path):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", port), timeout=5)
    with running_server(tmp_path, "--host=127.0.0.2") as other_port:
        client = carla.Client("127.0.0.2", other_port, 1)
        assert client.get_server_version() == client.get_client_version()


def test_a_client_can_send_a_town_of_its_own(tmp_path):
    with running_server(tmp_path) as port:
        client = carla.Client("127.0.0.1", port, 2)
        client.set_timeout(60.0)
        for length_m in (100, 200):
            sent = ROAD.replace('length="100"', f'length="{length_m}"')
            town = client.generate_opendrive_world(sent).get_map()
            assert len(town.generate_waypoints(1.0)) == pytest.approx(2 * length_m, abs=2)
        with pytest.raises(RuntimeError, match="needs <width> entries"):
            client.generate_opendrive_world(ROAD.replace(WIDTH, ""))
        assert client.get_world().get_map().name.endswith("OpenDriveMap")


def test_nothing_is_left_to_compile_once_the_server_listens():
    script = """
from numba.core import event
from pilot_sim.protocol.actor_calls import spawn_actor
from pilot_sim.protocol.simulation import Simulation
from pilot_sim.protocol.warm_up import warm_up
from pilot_sim.spawning import CLASSES
from pilot_sim.towns import Towns

with event.install_recorder("numba:compiler_lock") as warming:
    warm_up()
sim, place = Simulation(Towns(), "TownCounty"), ((215.0, -280.0, 2.0), (0.0, 0.0, 0.0))
with event.install_recorder("numba:compiler_lock") as compiling:
    for type_id in ("walker.pedestrian.0001", *(t for t in CLASSES if t.startswith("sensor."))):
        sim.subscribe(spawn_actor(sim, (None, type_id, []), place)[0], len)
    sim.tick()
    sim.tick()
print(bool(warming.buffer), len(compiling.buffer))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=300)
    assert done.stdout == b"True 0\n", done.stderr


def test_a_walker_has_the_attributes_that_data_agents_read(world):
    walker = spawn(world, "walker.pedestrian.0009", x=219, y=-180, z=1.5)
    assert (walker.attributes["age"], walker.attributes["gender"]) == ("child", "other")
