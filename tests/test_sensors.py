"""Each sensor through the official client, against placed actors and against the others."""

import math
from queue import Queue

import carla
import numpy as np
import pytest
from stage import NORTHBOUND, car, record, run, spawn

from pilot_core.gnss import GeoReference
from pilot_sim.sensors.lidar import SEMANTIC_POINT
from pilot_sim.world.tags import Tag

WIDTH_PX, HEIGHT_PX, FOV_DEG = 321, 150, 75
FOCAL_PX = WIDTH_PX / 2 / math.tan(math.radians(FOV_DEG / 2))
PICTURE = {"image_size_x": WIDTH_PX, "image_size_y": HEIGHT_PX, "fov": FOV_DEG}
ASKEW = carla.Transform(carla.Location(215.3, -215, 2.2), carla.Rotation(-4, -84, 6))


def reading(world, type_id, **attributes):
    sensor = spawn(world, f"sensor.{type_id}", **attributes)
    sensor.set_transform(ASKEW)
    return record(world, sensor, 1)[0]


def pixels(image, dtype=np.uint8):
    return np.frombuffer(image.raw_data, dtype).reshape(image.height, image.width, -1).copy()


def depth_m(image):
    return pixels(image)[..., :3] @ (2**16, 2**8, 1) / (2**24 - 1) * 1000


def project(points_m):
    """Rows and columns of the sensor-frame points that are in the picture, and which they are."""
    x, y, z = points_m.T
    with np.errstate(divide="ignore", invalid="ignore"):
        rows, columns = HEIGHT_PX / 2 - FOCAL_PX * z / x, WIDTH_PX / 2 + FOCAL_PX * y / x
    inside = (x > 0) & (rows >= 0) & (rows < HEIGHT_PX) & (columns >= 0) & (columns < WIDTH_PX)
    return (rows[inside].astype(int), columns[inside].astype(int)), inside


@pytest.fixture
def street(world):
    """Actors by the tag that they should have, before a traffic light."""
    actors = {
        Tag.CAR: spawn(world, "vehicle.audi.tt", x=211, y=-228, yaw=90),
        Tag.BICYCLE: spawn(world, "vehicle.bh.crossbike", x=215, y=-225),
        Tag.PEDESTRIAN: spawn(world, "walker.pedestrian.0001", x=218.5, y=-224, z=1.1),
        Tag.DYNAMIC: spawn(world, "static.prop.container", x=216, y=-230),
    }
    run(world, 0.5)
    return actors


def test_tags_are_the_clients():
    assert sorted(Tag) == sorted(carla.CityObjectLabel.values)[:-1]
    assert (carla.CityObjectLabel.RoadLines, carla.CityObjectLabel.Rider) == (
        Tag.ROAD_LINE,
        Tag.RIDER,
    )


def test_depth_is_along_the_axis_and_the_sky_is_a_kilometre_away(world):
    spawn(world, "static.prop.foodcart", y=-190, **NORTHBOUND)
    camera = spawn(world, "sensor.camera.depth", y=-180, z=1, **NORTHBOUND, **PICTURE)
    found_m = depth_m(record(world, camera, 1)[0])
    assert found_m[55:90, 145:175] == pytest.approx(10 - 1.14, abs=1e-3)
    assert found_m[0, 160] == 1000


def test_segmentation_names_each_actor_and_the_town(world, street):
    semantic = pixels(reading(world, "camera.semantic_segmentation", **PICTURE))
    blue, green, tags, _ = pixels(
        reading(world, "camera.instance_segmentation", **PICTURE)
    ).transpose(2, 0, 1)
    assert np.array_equal(semantic[..., 2], tags)
    actor_ids = green + 256 * blue.astype(int)
    for tag, actor in (street | {Tag.RIDER: street[Tag.BICYCLE]}).items():
        assert set(actor_ids[tags == tag]) == {actor.id}
    town = {"ROAD", "ROAD_LINE", "SIDEWALK", "BUILDING", "POLE", "TRAFFIC_LIGHT", "SKY", "TERRAIN"}
    assert town <= {Tag(tag).name for tag in np.unique(tags)} <= {tag.name for tag in list(Tag)[1:]}


def test_semantic_lidar_and_radar_hit_what_the_cameras_see(world, street):
    camera_m = depth_m(reading(world, "camera.depth", **PICTURE))
    tags = pixels(reading(world, "camera.semantic_segmentation", **PICTURE))[..., 2]
    spin = {"range": 30, "points_per_second": 600000, "rotation_frequency": 20}
    sweep = reading(world, "lidar.ray_cast_semantic", **spin)
    points = np.frombuffer(sweep.raw_data, SEMANTIC_POINT)
    where, inside = project(points["point_m"])
    assert np.median(np.abs(camera_m[where] / points["point_m"][inside, 0] - 1)) < 0.01
    assert (tags[where] == points["tag"][inside]).mean() > 0.95
    assert {p.object_idx for p in sweep if p.object_tag == Tag.CAR} - {0} == {street[Tag.CAR].id}
    road = points[points["tag"] == Tag.ROAD]
    assert len(road) > 100
    assert road["incidence_cos"] == pytest.approx(
        2.2 / np.linalg.norm(road["point_m"], axis=1), abs=0.01
    )

    radar = reading(world, "other.radar", points_per_second=20000, range=40)
    azimuth, altitude, range_m = np.array([(d.azimuth, d.altitude, d.depth) for d in radar]).T
    level_m = range_m * np.cos(altitude)
    hits_m = np.column_stack(
        [level_m * np.cos(azimuth), level_m * np.sin(azimuth), range_m * np.sin(altitude)]
    )
    where, inside = project(hits_m)
    assert inside.sum() == len(radar) > 500
    assert np.median(np.abs(camera_m[where] / hits_m[:, 0] - 1)) < 0.01


def test_radar_measures_the_closing_speed_and_ignores_its_own_car(world):
    follower, leader = car(world, -170), car(world, -185)
    follower.enable_constant_velocity(carla.Vector3D(8))
    leader.enable_constant_velocity(carla.Vector3D(3))
    beam = {"horizontal_fov": 2, "vertical_fov": 2}
    radar = spawn(world, "sensor.other.radar", x=-3, z=0.5, parent=follower, **beam)
    detections = record(world, radar, 10)[-1]
    assert [d.velocity for d in detections] == pytest.approx([-5] * 75, abs=0.01)
    assert detections[0].depth == pytest.approx(15 - 2.5 + 3 - 2.446, abs=0.05)


def test_optical_flow_is_the_last_ticks_motion_in_half_pictures(world):
    follower, leader = car(world, -170), car(world, -180)
    for vehicle in (follower, leader):
        vehicle.enable_constant_velocity(carla.Vector3D(8))
    camera = spawn(world, "sensor.camera.optical_flow", x=2.6, z=1, parent=follower, **PICTURE)
    run(world, 1.5)  # until the bodies have stopped pitching
    flow_px = pixels(record(world, camera, 3)[-1], np.float32) * (WIDTH_PX / 2, HEIGHT_PX / 2)
    assert flow_px[85:95, 150:170] == pytest.approx(0, abs=0.01)  # the leader
    assert flow_px[0, 160] == pytest.approx((0, 0), abs=0.01)  # the sky
    right_px, down_px = 220.5 - WIDTH_PX / 2, 140.5 - HEIGHT_PX / 2
    grown = 0.4 / (FOCAL_PX / down_px + 0.4)  # a point on the road has come 0.4 m nearer
    assert flow_px[140, 220] == pytest.approx((grown * right_px, -grown * down_px), abs=0.1)


def test_sensor_tick_skips_frames_and_a_lidar_sweeps_on_through_them(world):
    dense = {"dropoff_general_rate": 0, "range": 50}
    lidar = spawn(
        world, "sensor.lidar.ray_cast", y=-180, z=2, **NORTHBOUND, sensor_tick=0.1, **dense
    )
    queue = Queue()
    lidar.listen(queue.put)
    first = world.tick()
    sweeps = [queue.get(timeout=60)]
    run(world, 0.3)
    sweeps += [queue.get(timeout=60) for _ in range(3)]
    lidar.stop()
    assert [sweep.frame - first for sweep in sweeps] == [0, 2, 4, 6]
    assert [sweep.get_point_count(31) for sweep in sweeps] == [88, 175, 175, 175]


def test_lidar_noise_lies_along_the_ray(world):
    attributes = {"noise_stddev": 0.1, "channels": 1, "upper_fov": -60, "points_per_second": 40000}
    lidar = spawn(world, "sensor.lidar.ray_cast", y=-180, z=2, **NORTHBOUND, **attributes)
    points_m = np.frombuffer(record(world, lidar, 1)[0].raw_data, "f4").reshape(-1, 4)[:, :3]
    range_m = np.linalg.norm(points_m, axis=1)
    assert (range_m.mean(), range_m.std()) == pytest.approx((2.309, 0.1), abs=0.012)
    assert points_m[:, 2] / range_m == pytest.approx(-math.sin(math.radians(60)), abs=1e-5)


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
    assert np.median(x[face]) == pytest.approx(10 - 0.965, abs=0.001)
    assert (y[face].min(), y[face].max()) == pytest.approx((-1.505, -0.495), abs=0.08)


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
