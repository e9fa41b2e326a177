"""Cameras with their own size and pitch, and radars, against what the server really senses."""

import cv2
import numpy as np
import pytest
from support import carla_pilot, drive

import carla_pilot as cp
from data_collection.dataset.store import DatasetFolder
from pilot_core.overrides import overridden
from policy.inference import predictor_for
from policy.network.geometry import frustum_points_m

RADAR = "{id: radar, x_m: 2.5, y_m: 0, z_m: 1, yaw_deg: 10, pitch_deg: -12, "
RADAR += "horizontal_fov_deg: 20, vertical_fov_deg: 10}"
CHANGES = (
    "rig.cameras.0.pitch_deg=-20",
    "rig.cameras.0.width_px=200",
    "rig.cameras.0.height_px=150",
    f"rig.radars=[{RADAR}]",
)


@pytest.fixture(scope="module")
def data(short_route, tmp_path_factory):
    out = tmp_path_factory.mktemp("rig")
    drive(
        "collect", out, "--routes", short_route, "--label=depth", *(f"--set={c}" for c in CHANGES)
    )
    return out


def test_each_camera_has_its_own_size_and_all_of_it_checks_and_draws(data, tmp_path):
    sample = cp.Dataset(data)[10]
    shapes = [tuple(sample[key].shape) for key in ("rgb", "depth_m", "rgb_left")]
    assert shapes == [(150, 200, 3), (150, 200), (128, 256, 3)]
    assert carla_pilot("check", data).returncode == 0
    assert carla_pilot("view", data, "--frame=10", "--out", tmp_path / "f.png").returncode == 0
    assert cv2.imread(str(tmp_path / "f.png")).std() > 15


def test_the_road_is_where_a_pitched_camera_measures_it(data):
    dataset, road_m = cp.Dataset(data), np.array([(5.0, 0.5, 0.0), (8.0, -1.0, 0.0)])
    camera, (route,) = dataset.rig.cameras[0], DatasetFolder.open(data).all_routes()
    stored = route.measurement(int(dataset[10]["frame"]))
    road_m = road_m @ stored.body_from_ego.T  # the car's nose lifts as it pulls away
    pixels, seen = dataset.rig.project(camera, road_m)
    measured_m = dataset[10]["depth_m"].numpy()[tuple(pixels.astype(int).T[::-1])]
    assert seen.all()
    assert measured_m == pytest.approx(camera.from_ego(road_m)[:, 0], rel=0.03)


def test_a_radar_finds_the_road_under_the_car_coming_towards_it(data):
    seen = cp.Dataset(data).observation(15)
    x_m, y_m, z_m, receding_mps, _ = np.median(seen.radar, axis=0)
    assert len(seen.radar) > 50
    assert np.percentile(np.abs(seen.radar[:, 2]), 80) < 0.05
    assert (x_m, y_m, z_m) == pytest.approx((7.1, 0.8, 0), abs=0.5)
    assert receding_mps == pytest.approx(-0.96 * seen.motion.speed_mps, rel=0.05)
    assert seen.motion.speed_mps > 3


def test_a_preset_takes_such_a_rig_and_its_frustums_fit_it(data, config):
    folder = DatasetFolder.open(data)
    config = overridden(config, {"rig": folder.rig.model_dump()})
    pixels, _ = config.rig.project(
        config.rig.cameras[0], frustum_points_m(config)[5 * 32 + 20, 0, 1:]
    )
    assert pixels == pytest.approx(np.tile((20.5 / 32 * 200, 5.5 / 16 * 150), (3, 1)))
    prediction = predictor_for(cp.PresetModel(config)).predict(
        folder.all_routes()[0].observation(9)
    )
    assert np.isfinite(prediction.scene.occupancy).all()
