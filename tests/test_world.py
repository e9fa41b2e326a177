"""The server's world, driven in this process."""

import itertools
import math
import struct

import numpy as np
import pytest

from pilot_sim.errors import SimulatorError
from pilot_sim.protocol import actor_calls as calls
from pilot_sim.protocol import wire
from pilot_sim.protocol.simulation import Simulation, WorldSettings
from pilot_sim.towns import COUNTY_TOWN, DEFAULT_TOWN, Towns
from pilot_sim.world.contacts import penetration
from pilot_sim.world.dynamics import VehicleControl
from pilot_sim.world.lanes import pose_of
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import SpeedSign
from pilot_sim.world.tags import Tag
from pilot_sim.world.weather import Weather

EGO = "vehicle.lincoln.mkz_2020"
STREET = Pose3d(215, -180, 0, yaw_deg=-90)


def simulation(town=DEFAULT_TOWN, seed=0):
    return Simulation(Towns(), town, seed)


def spawn(sim, type_id, pose, ahead_m=0.0, right_m=0.0, up_m=0.0, **attributes):
    description = (0, type_id, [(name, 0, str(value)) for name, value in attributes.items()])
    place = (*pose.to_parent_xy(ahead_m, right_m), pose.z + up_m), (0, pose.yaw_deg, 0)
    return sim.world.actors[calls.spawn_actor(sim, description, place)[0]]


def run(sim, seconds):
    for _ in range(round(seconds / sim.settings.dt_s)):
        sim.tick()


def picture(sim, pose=STREET, kind="rgb", ticks=1):
    camera, messages = (
        spawn(sim, f"sensor.camera.{kind}", pose, up_m=2, image_size_x=160, image_size_y=90),
        [],
    )
    sim.subscribe(camera.id, messages.append)
    run(sim, 0.05 * ticks)
    sim.world.destroy(camera)
    return np.frombuffer(messages[-1][-160 * 90 * 4 :], np.uint8).reshape(90, 160, 4).astype(int)


@pytest.fixture(scope="module")
def county():
    return simulation(COUNTY_TOWN)


@pytest.mark.parametrize("dt_s", [0.05, 0.5])
@pytest.mark.parametrize("obstacle", ["static.prop.constructioncone", "static.prop.advertisement"])
def test_a_fast_car_does_not_skip_a_thin_obstacle(dt_s, obstacle):
    sim = simulation()
    sim.settings = WorldSettings(fixed_dt_s=(True, dt_s))
    car, prop = spawn(sim, EGO, STREET), spawn(sim, obstacle, STREET, ahead_m=21.3)
    car.throw((0, -60, 0))
    run(sim, 2)
    assert STREET.to_local_xy(car.pose.x, car.pose.y) == pytest.approx(
        (21.3 - prop.half_size_m[0] - car.half_size_m[0], 0), abs=0.02
    )


def test_a_pile_up_leaves_no_car_inside_another():
    sim = simulation()
    bodies = [spawn(sim, EGO, STREET, ahead_m=5.5 * n) for n in range(4)]
    bodies.append(spawn(sim, "static.prop.container", STREET, ahead_m=21))
    bodies[0].throw((0, -20, 0))
    bodies[0].control = VehicleControl(throttle=1.0)
    depths_m = []
    for _ in range(60):
        sim.tick()
        depths_m += [p.depth_m for pair in itertools.pairwise(bodies) if (p := penetration(*pair))]
    assert pytest.approx(STREET.to_local_xy(bodies[-1].pose.x, bodies[-1].pose.y)) == (21, 0)
    assert {contact.other for contact in sim.world.contacts} >= {bodies[-1]}
    assert max(depths_m) < 0.15


def test_a_car_that_leaves_the_road_hits_a_building():
    sim = simulation()
    near = sim.world.scenery.near(STREET, 40)
    house = next(item for item in near if item.blueprint.shape == "building")
    car = spawn(sim, EGO, STREET)
    car.pose = Pose3d(
        *house.pose.to_parent_xy(-house.half_size_m[0] - 3, 0), yaw_deg=house.pose.yaw_deg
    )
    car.control = VehicleControl(throttle=1.0)
    run(sim, 2)
    assert "static.building" in {contact.other.blueprint.type_id for contact in sim.world.contacts}


def test_a_car_keeps_the_limit_of_the_last_sign_on_its_side(county):
    sign = next(s for s in county.world.signals if isinstance(s, SpeedSign) and s.limit_kmh == 50)
    lane = sign.triggers[0]
    car, oncoming = (
        spawn(county, EGO, lane, -12),
        spawn(county, EGO, lane, -12, -2.1 * sign.lane_width_m),
    )
    assert car.speed_limit_kmh == 30
    car.held_mps = oncoming.held_mps = (10, 0)
    run(county, 3)
    assert (car.speed_limit_kmh, oncoming.speed_limit_kmh) == (50, 30)


def test_cars_drive_over_and_under_a_bridge_that_cameras_see(county):
    waypoints = county.world.town.map.generate_waypoints(2.0)
    deck = [w for w in waypoints if w.transform.location.z > 6.99]
    _, above, below = min(
        (
            (high.transform.location.distance_2d(low.transform.location), high, low)
            for low in waypoints
            if low.transform.location.z < 1
            and abs(low.transform.location.y - deck[0].transform.location.y) < 9
            for high in deck[:20]
        ),
        key=lambda entry: entry[0],
    )
    start = pose_of(below.previous(30)[0])
    assert Tag.BRIDGE in picture(county, start, "semantic_segmentation")[:40, 80, 2]
    climb = pose_of(above.previous(120)[0])
    cars = spawn(county, EGO, climb), spawn(county, EGO, start)
    cars[0].held_mps, cars[1].held_mps = (20, 0), (5, 0)
    run(county, 0.5)
    assert 1 < cars[0].pose.z < 6
    assert cars[0].pose.pitch_deg > 1
    run(county, 5.5)
    assert math.dist(*(car.pose.values()[:2] for car in cars)) < 4
    assert [car.pose.z for car in cars] == pytest.approx([7, 0], abs=0.01)
    assert not county.world.contacts


def test_the_look_depends_on_the_seed_and_not_on_where_sensors_have_been():
    travelled = simulation()
    picture(travelled, Pose3d(330, -260, 0))
    assert np.array_equal(picture(travelled), picture(simulation()))
    other = picture(simulation(seed=1))
    assert np.abs(other - picture(simulation()))[..., :3].mean() > 10
    assert len(np.unique(other[80:, 60:100, 0])) > 5  # the road is not one colour


@pytest.mark.parametrize("name", Weather._fields)
def test_each_weather_parameter_changes_the_picture(name):
    mixed = Weather(
        cloudiness=40, precipitation=20, fog_density=30, sun_azimuth_deg=270, sun_altitude_deg=20
    )
    changed = mixed._replace(**{name: 0.0 if "scal" in name or "scatter" in name else 70.0})
    pictures = []
    for weather in (mixed, changed):
        sim = simulation()
        sim.world.weather = weather
        pictures.append(picture(sim))
    assert np.abs(pictures[0] - pictures[1]).max() >= 3


def test_night_is_dark_and_rain_moves():
    sim = simulation()
    by_day = picture(sim)
    assert np.array_equal(by_day, picture(sim, ticks=2))
    sim.world.weather = Weather(sun_altitude_deg=-40)
    assert picture(sim)[..., :3].mean() < 0.4 * by_day[..., :3].mean()
    sim.world.weather = Weather(precipitation=80)
    assert (picture(sim) != picture(sim, ticks=2)).any(axis=2).mean() > 0.03


@pytest.mark.parametrize("bit", [1, 2, 4, 8, 16, 32, 64, 128, 512])
def test_each_lamp_shows(bit):
    sim = simulation()
    sim.world.weather = Weather(sun_altitude_deg=-40)
    oncoming = Pose3d(*STREET.to_parent_xy(7, -2.5), yaw_deg=90)
    cars = [
        spawn(sim, "vehicle.dodge.charger_police_2020", *at) for at in ((STREET, 7), (oncoming,))
    ]
    unlit = picture(sim)
    for car in cars:
        car.lamps = bit
    assert np.abs(picture(sim) - unlit).max() > 60


@pytest.mark.parametrize("invincible", ["false", "true"])
def test_a_walker_jumps_and_one_that_is_mortal_stops_when_hit(invincible):
    sim = simulation()
    walker = spawn(sim, "walker.pedestrian.0001", STREET, 8, up_m=0.93, is_invincible=invincible)
    walker.control = walker.control._replace(jump=True)
    run(sim, 0.4)
    assert walker.pose.z > 1.6
    walker.control = walker.control._replace(direction=(0, 1, 0), speed_mps=1.0, jump=False)
    car = spawn(sim, EGO, STREET)
    car.throw((0, -10, 0))
    run(sim, 0.6)
    car.control = VehicleControl(brake=1.0)
    run(sim, 2)
    sim.world.destroy(car)  # it could hold any walker still
    run(sim, 0.5)
    assert any(walker.velocity_mps) == (invincible == "true")


def test_a_prop_at_rest_is_not_stepped_yet_is_seen_hit_moved_and_destroyed():
    sim = simulation()
    empty = picture(sim, kind="semantic_segmentation")
    prop = spawn(sim, "static.prop.container", STREET, ahead_m=12, up_m=0.5)
    run(sim, 1)
    assert prop.id not in sim.world.awake_actors
    assert (picture(sim, kind="semantic_segmentation") != empty).any()
    with pytest.raises(SimulatorError, match="collision at spawn"):
        spawn(sim, EGO, STREET, ahead_m=12)
    car = spawn(sim, EGO, STREET, ahead_m=4)
    car.control = VehicleControl(throttle=1.0)
    run(sim, 4)
    assert car.pose.y > prop.pose.y
    calls.set_actor_location(sim, prop.id, (300.0, -300.0, 0.0))
    run(sim, 2)
    assert car.pose.y < STREET.y - 12
    states = []
    sim.subscribe(wire.WORLD_STREAM, states.append)
    calls.destroy_actor(sim, prop.id)
    sim.tick()
    assert [struct.pack("<2f", 300, -300) in state for state in states] == [True, False]
