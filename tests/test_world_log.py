"""The log of actors and lights, and the world that is posed from it."""

import gzip
import json
import queue
from dataclasses import replace

import carla
import numpy as np
import pytest
from logged_scenes import LANE_X_M, START_Y_M, LoggedScene

from data_collection.episodes.clip_views import FollowingCamera
from data_collection.episodes.playback import Playback, world_for
from data_collection.episodes.stand_ins import stand_in_for
from pilot_core.errors import InputError
from pilot_core.road_options import RoadOption
from pilot_eval.hosted.nearby import IDS_PROBED, Nearby
from pilot_eval.hosted.notes import WORLD_FILE, ActorState
from pilot_eval.runs.world_log import LoggedActor, Visit
from pilot_sim.scene.scene import Scene
from pilot_sim.sensors.base import Moment
from pilot_sim.world.doors import Door
from pilot_sim.world.signals import Colour

PARKED_MESH = "/Game/Carla/Static/Car/4Wheeled/ParkedVehicles/Charger/SM_ChargerParked"
BEFORE_A_LIGHT_Y_M = -229.0


@pytest.fixture
def scene(world, tmp_path):
    weather = world.get_weather()
    yield LoggedScene(world, tmp_path)
    world.set_weather(weather)


def test_it_holds_each_actor_as_the_client_saw_it(scene):
    car = scene.add("vehicle.dodge.charger_2020", 20, -3.5, 180, color="1,2,3")
    parked = scene.add("vehicle.ford.crown", 40)
    parked.apply_control(carla.VehicleControl(hand_brake=True))
    car.set_light_state(carla.VehicleLightState.LeftBlinker)
    scene.play(0.5, {car: 6})
    parked.open_door(carla.VehicleDoor.All)
    parked.close_door(carla.VehicleDoor.RL)
    scene.play(0.55)
    log, at = scene.log(), car.get_location()
    seen = log.at(1.05)
    assert seen[car.id].state[:3] == pytest.approx((at.x, at.y, at.z), abs=0.006)
    assert seen[car.id].velocity_mps == pytest.approx((0, 6), abs=0.01)
    assert seen[car.id].actor.attributes["color"] == "1,2,3"
    assert seen[car.id].state[-3:] == (int(carla.VehicleLightState.LeftBlinker), 0, 0)
    assert (seen[parked.id].state[-2:], log.at(0.3)[parked.id].state.doors) == ((1, 0b1011), 0)
    assert (log.ego_id, set(log.route_options)) == (scene.ego.id, {RoadOption.LANEFOLLOW})
    assert log.route_m[5] == pytest.approx((LANE_X_M, START_Y_M, 0))
    # A tick between two frames.
    assert log.at(1.0)[car.id].state.y_m == pytest.approx(at.y - 6 * 0.05, abs=0.011)


def test_actors_come_and_go_and_far_or_hidden_ones_are_left_out(scene):
    far = scene.add("static.prop.mesh", 300, mesh_path=PARKED_MESH)
    hidden = scene.add("vehicle.audi.tt", 20, up_m=-200)
    hidden.set_simulate_physics(False)
    scene.play(0.3)
    cone = scene.add("static.prop.constructioncone", 10)
    hidden.set_transform(scene.place(20))
    scene.play(0.3)
    cone.destroy()
    hidden.set_transform(scene.place(60))
    scene.play(0.3)
    log, ids = scene.log(), {far.id, hidden.id, cone.id}
    present = [log.at(time_s).keys() & ids for time_s in (0.25, 0.35, 0.65)]
    assert present == [set(), {hidden.id, cone.id}, {hidden.id}]
    assert log.at(0.6)[hidden.id].state.y_m == START_Y_M - 20, "it glides to where it was put"


def test_a_new_actor_is_found_without_reading_the_whole_town(scene, world):
    class Unlistable:
        def __init__(self, snapshot):
            self.find, self.has_actor, self.count = snapshot.find, snapshot.has_actor, len(snapshot)

        def __len__(self):
            return self.count

    def ids_near(as_given):
        world.tick()
        snapshot, here = as_given(world.get_snapshot()), scene.place().location
        nearby.survey(snapshot, here)
        return {actor.id for actor, _ in nearby.loose(snapshot, here)}

    nearby = Nearby(world)
    assert ids_near(lambda snapshot: snapshot) == {scene.ego.id}
    first = scene.add("vehicle.audi.tt", 10)
    assert ids_near(Unlistable) == {scene.ego.id, first.id}
    for _ in range(2 * IDS_PROBED):
        passing = scene.add("vehicle.audi.tt", 20)
        world.tick()
        passing.destroy()
    after_a_gap = scene.add("vehicle.audi.tt", 20)
    assert ids_near(lambda snapshot: snapshot) == {scene.ego.id, first.id, after_a_gap.id}


def test_a_log_that_is_cut_anywhere_reads_up_to_the_cut(scene):
    scene.play(2, {scene.ego: 5})
    path = scene.folder / WORLD_FILE
    unclosed, whole = path.read_bytes(), scene.log()
    counts = []
    for size in range(0, len(unclosed), 7):
        path.write_bytes(unclosed[:size])
        log = scene.log()
        counts.append(len(log.times_s) if log else 0)
        assert not log or (log.ego_rows == whole.ego_rows[: counts[-1]]).all()
    assert (counts == sorted(counts), counts[0], counts[-1] >= 19) == (True, 0, True)
    path.write_bytes(b"not a log")
    with pytest.raises(InputError, match=r"The world log in .* is damaged"):
        scene.log()


def test_a_closed_log_is_ordinary_gzip_and_what_stands_costs_nothing(scene):
    scene.add("static.prop.mesh", 10, mesh_path=PARKED_MESH)
    scene.play(1.5)
    scene.logger.close()
    lines = gzip.decompress((scene.folder / WORLD_FILE).read_bytes()).splitlines()
    assert json.loads(lines[-1]) == {"time_s": 1.45}


def test_the_playback_renders_what_the_servers_camera_saw(world, town, tmp_path):
    scene, pictures = LoggedScene(world, tmp_path, BEFORE_A_LIGHT_Y_M), queue.Queue()
    blueprint = world.get_blueprint_library().find("sensor.camera.rgb")
    for name, value in {"image_size_x": "320", "image_size_y": "160", "fov": "60"}.items():
        blueprint.set_attribute(name, value)
    camera = world.spawn_actor(blueprint, carla.Transform(carla.Location(x=2, z=2)), scene.ego)
    scene.add("walker.pedestrian.0003", 9, -1, up_m=1.2)
    scene.add("static.prop.mesh", 14, -3.5, mesh_path=PARKED_MESH)
    scene.add("vehicle.tesla.model3", 16, 1, 20, color="250,0,250")
    weather = world.get_weather()
    world.set_weather(carla.WeatherParameters(cloudiness=90, sun_altitude_angle=12, fog_density=30))
    scene.play(0.5)
    camera.listen(pictures.put)
    scene.play(0.05)
    while (picture := pictures.get(timeout=60)).frame < world.get_snapshot().frame:
        pass
    camera.stop()
    world.set_weather(weather)
    served = np.frombuffer(picture.raw_data, np.uint8).reshape(160, 320, 4)[..., :3].astype(int)

    def share_that_differs(log):
        ours = world_for(log, town)
        playback = Playback(log, ours)
        playback.show(0.55)
        lens = FollowingCamera({"x": 2, "z": 2, "fov": 60, "width": 320, "height": 160}, 160)
        again = lens.picture(Moment(ours, Scene(ours), 0.1), playback.ego.tick_pose)
        return (np.abs(again - served).max(axis=2) > 25).mean()

    log = scene.log()
    assert share_that_differs(log) < 0.005
    assert share_that_differs(replace(log, visits=[log.ego])) > 0.05


def test_the_playback_goes_back_and_forth_and_can_leave_the_ego_out(scene, town):
    car = scene.add("vehicle.dodge.charger_2020", 20)
    scene.play(0.5, {car: 4})
    cone = scene.add("static.prop.constructioncone", 10)
    car.open_door(carla.VehicleDoor.FL)
    scene.play(1)
    log = scene.log()
    ours = world_for(log, town)
    playback = Playback(log, ours, with_ego=False)
    playback.show(1.2)
    assert playback.actors.keys() == {car.id, cone.id}
    body, later_y_m = playback.actors[car.id], playback.actors[car.id].pose.y
    assert body.open_doors == {Door.FRONT_LEFT}
    for _ in range(3):
        ours.advance(0.05)  # which moves nothing, and puts the cone to rest
    assert (body.pose.y, body.velocity_mps) == (later_y_m, (0, -4, 0))
    playback.show(0.2)
    assert (body.tick_pose.y - later_y_m, body.open_doors) == (pytest.approx(4, abs=0.02), set())
    assert set(ours.loose_actors.values()) == {ours.spectator, body}


def test_lights_are_matched_by_place_whatever_their_ids(world, town, tmp_path):
    scene = LoggedScene(world, tmp_path, BEFORE_A_LIGHT_Y_M)
    light, _ = scene.light_ahead()
    light.set_state(carla.TrafficLightState.Yellow)
    scene.play(0.3)
    light.set_state(carla.TrafficLightState.Green)
    scene.play(0.3)
    moved_m = np.array([1.5, -1.0, *[0] * 10])  # as a pole in Unreal may be
    log, at = scene.log(), light.get_location()
    visits = [
        replace(v, actor=v.actor.model_copy(update={"id": -v.actor.id}), rows=v.rows + moved_m)
        for v in log.visits
        if v.actor.id == light.id
    ]
    ours = world_for(log, town)
    playback = Playback(replace(log, visits=[log.ego, *visits]), ours)
    by_distance = sorted(
        ours.lights, key=lambda own: np.hypot(own.pose.x - at.x, own.pose.y - at.y)
    )
    for time_s, colour in ((0.2, Colour.YELLOW), (0.5, Colour.GREEN)):
        playback.show(time_s)
        assert (by_distance[0].colour, by_distance[1].colour) == (colour, Colour.OFF)


@pytest.mark.parametrize(
    ("type_id", "attributes", "half_size_m", "shape"),
    [
        ("vehicle.sprinter.mercedes", {"base_type": "van"}, (2.4, 1.0, 0.8), "van"),
        ("vehicle.fuso.mitsubishi", {"base_type": "Bus"}, (5.0, 1.9, 2.1), "bus"),
        ("vehicle.nameless.lorry", {}, (4.0, 1.4, 1.8), "truck"),
        ("walker.pedestrian.0099", {}, (0.2, 0.2, 0.6), "walker"),
        ("static.prop.barrel", {}, (0.24, 0.24, 0.4), "cone"),
        ("static.prop.mesh", {"mesh_path": "/Game/ParkedVehicles/New/SM"}, (2.3, 1, 0.7), "car"),
        ("static.prop.mesh", {"mesh_path": "/Game/Static/Kiosk"}, (1.0, 0.5, 0.9), "cabinet"),
    ],
)
def test_a_blueprint_that_we_lack_gets_the_nearest_shape(type_id, attributes, half_size_m, shape):
    box = {"centre_m": (0, 0, half_size_m[2]), "half_size_m": half_size_m}
    actor = stand_in_for(LoggedActor(id=7, type_id=type_id, attributes=attributes, **box))
    assert (actor.blueprint.shape, actor.half_size_m) == (shape, half_size_m)


def test_a_stand_in_fills_a_box_that_is_off_its_origin(scene, town):
    scene.play(0.2)
    box = {"centre_m": (2.0, 0, 0), "half_size_m": (1, 0.5, 0.5)}
    prop = LoggedActor(id=9999, type_id="static.prop.bench03", attributes={}, **box)
    visit = Visit(prop, np.array([0]), np.array([ActorState(10, 20, 0.5, 0, 90, 0)]), 1)
    log = scene.log()
    playback = Playback(replace(log, visits=[log.ego, visit]), world_for(log, town))
    playback.show(0.1)
    assert playback.actors[9999].pose.values()[:3] == pytest.approx((10, 22, 0))
