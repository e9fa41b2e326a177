"""The network: its geometry with hand-placed points, its presets, its backbones, its weights."""

import functools
import math
import sys

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from torch._subclasses import FakeTensorMode
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from agent.sensor_path import sweep_in_ego_frame
from carla_pilot.bench.policy import measure, random_backbone
from carla_pilot.lookup import read_preset
from pilot_core.errors import InputError
from pilot_core.frames import Pose
from policy import inputs
from policy.config import PolicyConfig
from policy.inference import StreamingPredictor
from policy.made_up import made_up_observation
from policy.network.backbones import (
    OVERRIDE_VARIABLE,
    UNGATED,
    import_transformers,
    load_pretrained,
)
from policy.network.bev import BevEncoder
from policy.network.geometry import LIFT_HEIGHTS_M, Lift, frustum_points_m
from policy.network.image import ImageEncoder, PerceptionNetwork
from policy.network.lidar import LidarFusion, voxel_grids
from policy.network.model import DrivingNetwork, Frames
from policy.observation import camera_map
from policy.rig import Mount
from policy.weights import load_model, save_model


def changed(config, **parts):
    """Each keyword is a path into the configuration, joined by two underscores."""
    tree = config.model_dump()
    for path, value in parts.items():
        *branches, leaf = path.split("__")
        functools.reduce(dict.get, branches, tree)[leaf] = value
    return PolicyConfig.model_validate(tree)


def grid_of_sweep(points_m, scene):
    return voxel_grids(torch.from_numpy(inputs.occupied_voxels(points_m, scene)), scene)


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


def test_lidar_points_land_in_their_voxels_with_their_mean_and_spread(config):
    points_m = np.array(
        [(10.1, -2.25, 0.755), (10.4, -2.25, 0.755), (-16, 19.99, 2), (49, 0, 1), (5, 5, 9)]
    )
    grid = grid_of_sweep(points_m, config.scene).numpy()
    assert np.argwhere(grid[..., 6]).tolist() == [[0, 79, 3], [52, 35, 2]]
    assert grid[52, 35, 2, :6] / 127 == pytest.approx((0, 0, 0, 0.6, 0, 0), abs=0.01)


def test_a_missing_sweep_adds_exactly_nothing(config):
    sweeps = (np.zeros((0, 3)), np.array([(5.0, 1.0, 1.0)]))
    grids = torch.stack([grid_of_sweep(sweep, config.scene) for sweep in sweeps])
    added = LidarFusion(config.scene)(grids, torch.ones(2, 9, 40))
    assert added.flatten(1).any(dim=1).tolist() == [False, True]


def test_large_pictures_reach_the_network_in_the_order_of_their_cameras(config):
    large = changed(config, rig__image_width_px=512, rig__image_height_px=256)
    observation, taken = made_up_observation(large.rig, 0, 0.25)
    assert camera_map(large.rig) is not map
    given = StreamingPredictor(DrivingNetwork(large)).inputs(observation).pictures
    assert np.abs(given.astype(int) - taken).mean() < 3


def test_a_tokens_frustum_projects_back_onto_that_token(config):
    points_m = frustum_points_m(config)[(2 * 16 + 5) * 32 + 20, 0, 1:]
    pixels, _ = config.rig.project(config.rig.cameras[2], points_m)
    assert pixels == pytest.approx(np.tile((20.5 * 8, 5.5 * 8), (3, 1)))


def test_projection_into_a_turned_camera(config):
    right = config.rig.cameras[2]
    on_axis_m = (10 * math.cos(math.radians(60)), 0.4 + 10 * math.sin(math.radians(60)), 1.0)
    pixels, seen = config.rig.project(right, np.array([on_axis_m, (10, -5, 1), (-5, -9, 1)]))
    assert seen.tolist() == [True, False, False]
    assert pixels[0] == pytest.approx((128, 64 + 0.1 * 128 / math.tan(math.radians(40))))


@pytest.mark.parametrize(("x_m", "y_m", "camera"), [(20.5, 1.5, 0), (5.5, -8.5, 1), (5.5, 8.5, 2)])
def test_a_bev_cell_reads_the_pixel_that_shows_it(config, x_m, y_m, camera):
    cells = torch.cartesian_prod(torch.arange(3.0), torch.arange(16.0), torch.arange(32.0))
    lifted = Lift(config)(cells[None])[0, :, int(x_m + 16), int(y_m + 20)].reshape(-1, 3)
    pixels, _ = config.rig.project(
        config.rig.cameras[camera], np.array([(x_m, y_m, z) for z in LIFT_HEIGHTS_M])
    )
    expected = [(camera, v / 8 - 0.5, u / 8 - 0.5) for u, v in pixels]
    assert lifted.numpy() == pytest.approx(np.array(expected), abs=1e-3)


def test_the_previous_bev_is_moved_into_the_current_frame(config):
    encoder, previous = BevEncoder(config.scene), torch.zeros(1, 1, 64, 40)
    previous[0, 0, 16 + 10, 20 + 6] = 1  # at (10.5, 6.5)
    history = torch.from_numpy(
        inputs.history_features(Pose(100, 50, 0), Pose(104, 50, math.pi / 2))
    )
    aligned = encoder.aligned_cells(previous, history[None])
    assert (aligned[0, 0] > 0.99).nonzero().tolist() == [[16 + 6, 20 - 7]]  # at (6.5, -6.5)
    token = encoder.token_centres_m.tolist().index([10, 6])
    assert encoder.aligned_centres_m(history[None])[0, token].tolist() == pytest.approx((6, -6))


def test_the_modes_start_straight_and_apart_and_one_of_them_stops(config):
    wide = changed(config, planner__mode_offsets_m=(0, -0.5, 0.5, -1, 1, -3.5, 3.5, 2))
    plans = (
        StreamingPredictor(DrivingNetwork(wide))
        .predict(made_up_observation(wide.rig, 0, 0.25)[0])
        .plans
    )
    assert len({tuple(plan.waypoints_m[-1].round(1)) for plan in plans[1::8] + plans[:8]}) == 15
    assert (len(plans), plans[0].speeds_mps[-1], abs(plans[5].path_m[:, 1]).max()) == (64, 0, 0)
    assert plans[6 * 8].path_m[-1, 1] == pytest.approx(3.5, abs=0.15)


def test_cameras_and_extent_are_configuration(config):
    rear = {"id": "rgb_rear", "x_m": -1, "y_m": 0, "z_m": 2, "yaw_deg": 180, "fov_deg": 100}
    other = changed(config, rig__cameras=[rear], rig__lidar=None, scene__extent__behind_m=32)
    scene = (
        StreamingPredictor(DrivingNetwork(other))
        .predict(made_up_observation(other.rig, 0, 0.25)[0])
        .scene
    )
    assert scene.drivable.shape == (160, 80)
    assert (
        Lift(other).weights.view(80, -1)[:30].sum()
        > 0
        == Lift(other).weights.view(80, -1)[32:].sum()
    )


def test_keeping_the_previous_frame_changes_no_output_and_saves_work(config):
    torch.manual_seed(0)
    figures = measure(DrivingNetwork(changed(config, scene__bev__image_layers=1)), steps=1)
    assert figures["largest_output_difference"] < 1e-4
    assert figures["gflops_per_step"] < 0.8 * figures["gflops_per_step_uncached"]


def test_full_has_dinov3s_shapes_and_costs_at_most_440_gflops():
    config = read_preset("full").policy
    network = DrivingNetwork(config, random_backbone).eval()
    # Fake tensors have shapes and no values, so this takes no time.
    with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad(), sdpa_kernel(SDPBackend.MATH):
        pictures = torch.zeros(1, 3, 384, 768, 3, dtype=torch.uint8)
        voxels, geometry = (
            torch.zeros(1, 128, 128, 22, 8, dtype=torch.int8),
            network.encoder.geometry(),
        )
        history, *state = (torch.zeros(1, *shape) for shape in ((4,), (5,), (2, 2)))
        with FlopCounterMode(display=False) as counter:
            frame = network.encoder(pictures, voxels, geometry)
            proposals, scene_outputs = network.plan(Frames(frame, frame, history), *state)
        layers = network.image.backbone(torch.zeros(3, 3, 384, 768))
    assert [layer.shape for layer in layers] == [(3, 1157, 384)] * 3
    assert (proposals.waypoints_m.shape, scene_outputs.fields.drivable.shape) == (
        (1, 8, 40, 2),
        (1, 1, 256, 256),
    )
    assert 350e9 < counter.get_total_flops() <= 440e9


def test_weights_name_a_frozen_backbone_and_accept_no_other(config, tmp_path, monkeypatch):
    transformers = import_transformers()
    shape = transformers.DINOv3ViTConfig(
        hidden_size=32, intermediate_size=32, num_hidden_layers=2, num_attention_heads=2
    )
    for name in ("first", "second"):
        transformers.DINOv3ViTModel(shape).save_pretrained(tmp_path / name)
    frozen = changed(
        config,
        scene__image__frozen_backbone=str(tmp_path / "first"),
        scene__image__backbone_layers=(1, 2),
    )
    network, path = DrivingNetwork(frozen), tmp_path / "w.safetensors"
    save_model(network, path)
    assert not [name for name in load_model(path).state_dict() if "backbone" in name]
    (tmp_path / "first").rename(tmp_path / "moved")
    with pytest.raises(InputError, match="Cannot load the backbone"):
        load_model(path)
    monkeypatch.setenv(OVERRIDE_VARIABLE, str(tmp_path / "second"))
    with pytest.raises(InputError, match="other backbone weights"):
        load_model(path)
    monkeypatch.setenv(OVERRIDE_VARIABLE, str(tmp_path / "moved"))
    assert load_model(path).config == frozen
    save_file({"nothing": torch.zeros(1)}, tmp_path / "moved/model.safetensors")
    with pytest.raises(InputError, match="lacks weights"):
        load_model(path)


def test_dinov3s_last_hidden_state_is_from_before_its_final_norm(monkeypatch):
    transformers = import_transformers()
    shape = transformers.DINOv3ViTConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
    )
    model = transformers.DINOv3ViTModel(shape).eval()
    states = model(torch.rand(1, 3, 32, 32), output_hidden_states=True)
    torch.testing.assert_close(model.norm(states.hidden_states[-1]), states.last_hidden_state)
    assert not torch.allclose(states.hidden_states[-1], states.last_hidden_state, atol=0.01)
    monkeypatch.setattr(sys.modules["transformers"], "__version__", "4.56.2")
    with pytest.raises(InputError, match="needs transformers 5"):
        import_transformers()


def test_real_dinov2_tells_like_patches_from_unlike_ones(config):
    try:
        hf_hub_download(UNGATED, "config.json")
    except OSError as error:
        pytest.skip(f"needs the Hugging Face hub: {error}")
    model = load_pretrained(UNGATED)
    frozen = changed(
        config, scene__image__frozen_backbone=UNGATED, scene__image__backbone_layers=(3, 6, 12)
    )
    picture = torch.full((1, 128, 256, 3), 128, dtype=torch.uint8)
    picture[:, ::8, 128:] = 255
    patches = ImageEncoder(frozen, lambda _: model)(picture)[1].view(8, 16, 384)
    like, unlike = (
        torch.cosine_similarity(patches[4, 12], patches[3, column], 0) for column in (10, 3)
    )
    assert like > unlike + 0.2


def test_perception_weights_do_not_drive(config, tmp_path):
    save_model(PerceptionNetwork(config), tmp_path / "w.safetensors")
    with pytest.raises(InputError, match="from the perception stage"):
        load_model(tmp_path / "w.safetensors")


@pytest.fixture(scope="module")
def saved(config, tmp_path_factory):
    network, path = DrivingNetwork(config), tmp_path_factory.mktemp("weights") / "w.safetensors"
    save_model(network, path)
    return network, path


def test_weights_come_back_whole_with_their_configuration(saved):
    network, path = saved
    loaded = load_model(path)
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
        load_model(tmp_path / "bad.safetensors")


def test_other_peoples_tensors_are_refused(tmp_path):
    save_file({"x": torch.zeros(1)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="not a carla-pilot weights file"):
        load_model(tmp_path / "other.safetensors")
