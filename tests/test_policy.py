"""Geometry from sensors to network inputs and labels, with hand-placed points; weights files."""

import math

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from agent.sensor_path import sweep_in_ego_frame
from data_collection.dataset.records import Box, StopLineLabel
from planner.errors import InputError
from planner.frames import Pose
from planner.plan import Signal
from policy import inputs
from policy.network.decoder import BevDecoder
from policy.network.encoder import LIFT_HEIGHTS_M, Lift
from policy.network.model import DrivingNetwork
from policy.rig import Mount
from policy.weights import load_network, save_network
from training import labels


def test_returns_from_the_car_go_but_those_straight_ahead_and_beside_it_stay():
    points = np.array([(0.5, 0.2, -0.8, 1), (5, 0, -1, 1), (0, 3, -2, 1)])
    kept = sweep_in_ego_frame(points, Mount(x_m=1, y_m=0, z_m=2, yaw_deg=0), Pose())
    assert kept.tolist() == [[6, 0, 1], [1, 3, 0]]


def test_an_older_half_sweep_is_moved_by_the_ego_motion():
    # The car was 2 m back and facing left of its present heading, with its LiDAR turned right.
    then = Pose(-2, 0, -math.pi / 2)
    moved = sweep_in_ego_frame(
        np.array([(10.0, 0, 0, 1)]), Mount(x_m=0, y_m=0, z_m=2, yaw_deg=90), then
    )
    assert moved[0] == pytest.approx((8, 0, 2))


def test_lidar_points_land_in_their_cells_and_bands(config):
    points_m = np.array([(0, 0, 0), (10.1, -2.1, 0.15), (-8, 15.99, 2), (41, 0, 1), (5, 5, 9)])
    cells = np.argwhere(inputs.lidar_grid(points_m, config.extent))
    assert cells.tolist() == [[0, 127, 3], [32, 64, 0], [72, 55, 1]]


def test_projection_into_a_turned_camera(config):
    right = config.rig.cameras[2]
    on_axis_m = (10 * math.cos(math.radians(60)), 0.4 + 10 * math.sin(math.radians(60)), 1.0)
    pixels, seen = config.rig.project(right, np.array([on_axis_m, (10, -5, 1), (-5, -9, 1)]))
    assert seen.tolist() == [True, False, False]
    assert pixels[0] == pytest.approx((128, 64 + 0.1 * 128 / math.tan(math.radians(40))))


@pytest.mark.parametrize(("x_m", "y_m", "camera"), [(20.5, 1.5, 0), (5.5, -8.5, 1), (5.5, 8.5, 2)])
def test_a_bev_cell_reads_the_pixel_that_shows_it(config, x_m, y_m, camera):
    cells = torch.cartesian_prod(torch.arange(3.0), torch.arange(16.0), torch.arange(32.0))
    lifted = Lift(config)(cells[None])[0, :, int(x_m + 8), int(y_m + 16)].reshape(-1, 3)
    pixels, _ = config.rig.project(
        config.rig.cameras[camera], np.array([(x_m, y_m, z) for z in LIFT_HEIGHTS_M])
    )
    expected = [(camera, v / 8 - 0.5, u / 8 - 0.5) for u, v in pixels]
    assert lifted.numpy() == pytest.approx(np.array(expected), abs=1e-3)


def test_the_previous_bev_is_moved_into_the_current_frame(config):
    previous = torch.zeros(1, 1, 48, 32)
    previous[0, 0, 8 + 10, 16 + 6] = 1  # at (10.5, 6.5)
    history = inputs.history_features(Pose(100, 50, 0), Pose(104, 50, math.pi / 2))
    aligned = BevDecoder(config)._aligned(previous, torch.from_numpy(history)[None])
    assert (aligned[0, 0] > 0.99).nonzero().tolist() == [[8 + 6, 16 - 7]]  # at (6.5, -6.5)


def test_occupancy_moves_with_a_walker_and_ignores_debris(config):
    def box(position, extent, velocity_mps):
        fields = {"position": position, "extent": extent, "velocity_mps": velocity_mps}
        return Box.model_validate({"class": "walker", "id": 1, "yaw": 0, **fields})

    boxes = [box((12, 4, 1), (0.2, 0.2, 0.9), (0, -2)), box((20, 0, 0), (1, 1, 0.03), (0, 0))]
    for time_s, centre_m in ((0.0, (12, 4)), (1.5, (12, 1))):
        field = labels.occupancy_field(boxes, time_s, config.extent)
        assert config.extent.centres_m(0.5)[field > 0].mean(axis=0) == pytest.approx(
            centre_m, abs=0.15
        )


def test_the_drivable_label_is_in_the_ego_frame(config):
    lane_m = np.array([[(102, 60), (106, 60), (106, 62), (102, 62)]])
    field = labels.drivable_field(lane_m, Pose(100, 50, math.pi / 2), config.extent)
    assert config.extent.centres_m(0.5)[field > 0].mean(axis=0) == pytest.approx((11, -4), abs=0.3)


def test_a_lamp_marks_the_image_cell_that_shows_it(config):
    line = StopLineLabel(distance_m=20, signal=Signal.RED, faces_m=[(20, 2.5, 2.7)])
    assert labels.lamp_cells(line, config.rig).tolist() == [6 * 32 + 18, -1, -1, -1]


@pytest.fixture(scope="module")
def saved(config, tmp_path_factory):
    network, path = DrivingNetwork(config), tmp_path_factory.mktemp("weights") / "w.safetensors"
    save_network(network, path)
    return network, path


def test_weights_come_back_whole_with_their_configuration(saved):
    network, path = saved
    loaded = load_network(path)
    assert loaded.config == network.config
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: b"", "is damaged"),
        (lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:], "checksum"),
        (lambda data: data.replace(b'format":"1"', b'format":"7"'), "weights format 7"),
    ],
    ids=["truncated", "empty", "one bit flipped", "from a later release"],
)
def test_bad_weights_are_refused(saved, tmp_path, damage, message):
    (tmp_path / "bad.safetensors").write_bytes(damage(saved[1].read_bytes()))
    with pytest.raises(InputError, match=message):
        load_network(tmp_path / "bad.safetensors")


def test_other_peoples_tensors_are_refused(tmp_path):
    save_file({"x": torch.zeros(1)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="not a carla-pilot weights file"):
        load_network(tmp_path / "other.safetensors")
