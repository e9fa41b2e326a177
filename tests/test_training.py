"""Both stages through the real commands, with a tiny network on one collected route."""

import gzip
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import psutil
import pytest
import torch
import yaml
from support import carla_pilot, drive, environment, wait_for

from carla_pilot.lookup import read_preset, read_rig
from data_collection.dataset.store import DatasetFolder
from leaderboard_configs import PRESETS
from pilot_core.files import sha256
from pilot_core.route_files import Route, write_routes
from pilot_eval.runs.processes import module_command
from policy.model import as_tensors
from policy.network.lidar import voxel_grids
from policy.weights import load_any_stage, save_model
from training import start
from training.data import sources
from training.data.cache import cache_key, cached_routes
from training.data.samples import DrivingSamples, batch_of
from training.presets import PresetModel
from training.task import Task


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    preset, path = (
        yaml.safe_load((PRESETS / "small.yaml").read_text()),
        tmp_path_factory.mktemp("preset") / "tiny.yaml",
    )
    scene = preset["policy"]["scene"]
    scene["extent"] = {"behind_m": 4, "ahead_m": 20, "side_m": 8}
    scene["image"] |= {
        "widest_px": 128,
        "channels": 16,
        "head_channels": 16,
        "trunk_layers": 1,
        "neck_blocks": 1,
    }
    scene["bev"] |= {
        "cell_channels": [8, 8, 16],
        "channels": 16,
        "decoder_channels": [8, 8],
        "image_layers": 1,
    }
    preset["policy"]["planner"] |= {"channels": 32}
    for stage in ("perception", "driving"):
        preset[stage] |= {"epochs": 2, "batch_size": 16, "learning_rate": 0.005}
    path.write_text(yaml.safe_dump(preset))
    return path


@pytest.fixture(scope="module")
def hop(tmp_path_factory):
    path = tmp_path_factory.mktemp("routes") / "hop.xml"
    write_routes(path, [Route("0", "TownPilot", [(215, -280, 0), (215, -312, 0)])])
    return path


def train(out, *arguments):
    done = carla_pilot("train", *arguments, "--out", out)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]


def tensors(folder):
    return load_any_stage(folder / "last.safetensors").state_dict()


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory, dataset, tiny):
    out = tmp_path_factory.mktemp("perception")
    first, last = train(out, dataset.root, "--preset", tiny, "--stage=perception")
    assert all(
        last[f"training_{n}"] < 0.8 * first[f"training_{n}"]
        for n in ("semantic", "depth", "depth_range")
    )
    return out / "weights.safetensors"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, dataset, tiny, pretrained):
    out, options = (
        tmp_path_factory.mktemp("driving"),
        (dataset.root, "--preset", tiny, "--epochs=3"),
    )
    epochs = train(out, *options, "--init", pretrained)
    assert epochs[-1]["training_loss"] < 0.9 * epochs[0]["training_loss"]
    return out, options


def test_every_parameter_trains_and_the_result_drives(trained, pretrained, tmp_path):
    network = load_any_stage(trained[0] / "weights.safetensors")
    untrained = dict(
        start.starting_model(PresetModel, network.config, pretrained, 0)[0].named_parameters()
    )
    assert [name for name, p in network.named_parameters() if torch.equal(p, untrained[name])] == []
    write_routes(tmp_path / "hop.xml", [Route("0", "TownPilot", [(215, -280, 0), (215, -285, 0)])])
    drive(
        "eval",
        tmp_path / "run",
        "--routes",
        tmp_path / "hop.xml",
        "--weights",
        trained[0] / "weights.safetensors",
    )
    first = json.loads((tmp_path / "run/routes/0000/drive.jsonl").read_text().splitlines()[0])
    confidences = {candidate.get("confidence") for candidate in first["candidates"]}
    assert len(confidences - {None}) > 4
    assert sha256(tmp_path / "run/driven.safetensors") == sha256(trained[0] / "weights.safetensors")


def test_driving_starts_from_the_perception_weights_at_a_tenth_of_the_rate(pretrained, tiny):
    preset = read_preset(str(tiny))
    network, is_pretrained, _ = start.starting_model(PresetModel, preset.policy, pretrained, 0)
    torch.testing.assert_close(
        network.image.state_dict(), load_any_stage(pretrained).image.state_dict()
    )
    task = Task(network, preset.driving, Path(), is_pretrained)
    task.trainer = SimpleNamespace(estimated_stepping_batches=100)
    groups = task.configure_optimizers()["optimizer"].param_groups
    slow = {
        p
        for group in groups
        if group["initial_lr"] == pytest.approx(0.0005)
        for p in group["params"]
    }
    assert slow == set(network.image.parameters())


def test_a_killed_run_resumes_to_the_same_weights(trained, pretrained, tmp_path):
    whole, options = trained
    command = psutil.Popen(
        module_command("carla_pilot", "train", *options, "--init", pretrained, "--out", tmp_path),
        env=environment(),
    )
    try:
        wait_for((tmp_path / "resume.ckpt").exists)
    finally:
        command.kill()
        command.wait()
    assert len((tmp_path / "metrics.jsonl").read_text().splitlines()) < 3
    refused = carla_pilot(
        "train", *options, "--init", whole / "last.safetensors", "--out", tmp_path
    )
    assert "holds a run with different init_sha256" in refused.stderr
    train(tmp_path, *options, "--resume")
    torch.testing.assert_close(tensors(tmp_path), tensors(whole), rtol=0, atol=0)


def test_two_processes_train_on_loopback_and_validate_on_a_route_held_out(dataset, tiny, tmp_path):
    data = DatasetFolder.open(
        shutil.copytree(dataset.root, tmp_path / "data", copy_function=os.link)
    )
    (route,) = data.all_routes()
    for name in "12":
        twin = type(route)(shutil.copytree(route.path, Path(f"{route.path}{name}")), route.rig)
        twin.write_result(route.result() | {"route_id": f"RouteScenario_{name}_rep0"})
    options = (data.root, "--preset", tiny, "--epochs=1", "--devices=2", "--out", tmp_path / "run")
    command, addresses = (
        psutil.Popen(
            module_command("carla_pilot", "train", *options),
            env=environment() | {"OMP_NUM_THREADS": "1"},
        ),
        set(),
    )
    try:
        wait_for(
            lambda: any(s.status == psutil.CONN_ESTABLISHED for s in command.net_connections()), 200
        )
        addresses = {s.laddr.ip for s in command.net_connections()}
        assert command.wait(200) == 0
    finally:
        if command.poll() is None:
            command.kill()
    metrics = json.loads((tmp_path / "run/metrics.jsonl").read_text())
    assert addresses == {"127.0.0.1"}
    assert metrics.keys() > {"loss", "ade_m", "fde_m", "drivable_iou", "light_accuracy"}
    checkpoint = torch.load(tmp_path / "run/resume.ckpt", weights_only=True)
    assert checkpoint["global_step"] == 2 * route.frame_count() // (2 * 16)


def test_a_route_that_check_rejects_is_not_trained_on(dataset, tmp_path, capsys):
    data = DatasetFolder.open(
        shutil.copytree(dataset.root, tmp_path / "data", copy_function=os.link)
    )
    (route,) = data.all_routes()
    twin = shutil.copytree(route.path, Path(f"{route.path}2"))
    assert len(sources.usable_routes([data])) == 2
    cv2.imwrite(str(twin / "rgb/0009.jpg"), np.zeros((128, 256, 3), np.uint8))
    assert sources.usable_routes([data]) == [(data, route)]
    assert "rgb is blank" in capsys.readouterr().out


def test_a_cut_cache_file_is_made_again_and_outdated_ones_are_removed(dataset, tmp_path):
    data = DatasetFolder.open(shutil.copytree(dataset.root, tmp_path / "data"))
    (route,), blind, cache = data.all_routes(), read_preset("blind").policy, tmp_path / "cache"

    def prepare():
        return cached_routes(sources.usable_routes([data], cache), blind, cache)[0].path

    whole = (first := prepare()).read_bytes()
    first.write_bytes(whole[:-9])
    assert prepare().read_bytes() == whole
    mine, other_settings, unused = (f"{n * 12}-{n * 24}.safetensors" for n in "xab")
    for name in (mine, other_settings, unused, f"{'c' * 24}.fault"):
        (cache / name).touch()
    os.utime(cache / unused, (0, 0))
    (route.path / "boxes/0003.json.gz").touch()
    kept = {mine, other_settings, prepare().name}
    assert {path.name for path in cache.glob("*.safetensors")} == kept
    assert (first.exists(), len(list(cache.glob("*.fault")))) == (False, 1)


def test_speeds_that_no_mode_reaches_are_refused_with_the_fix(dataset, tmp_path):
    slow = ("--preset=blind", "--set=policy.planner.mode_speeds_mps=[0,3]", "--out", tmp_path)
    done = carla_pilot("train", dataset.root, *slow)
    assert (done.returncode, "mode_speeds_mps=[0,3,6,9" in done.stderr) == (2, True)


def test_a_command_that_was_refused_leaves_its_folder_free(dataset, tiny, tmp_path):
    for size in (9000, 8000):
        options = ("--preset", tiny, "--batch-size", size, "--out", tmp_path)
        assert "fill no batch" in carla_pilot("train", dataset.root, *options).stderr


def test_more_data_moves_no_route_across_the_split():
    routes = [(None, SimpleNamespace(route_name=f"Town01 {n // 2}")) for n in range(1000)]
    few, many = (
        {route.route_name for _, route in sources.split(routes[:count], 0.1)[1]}
        for count in (400, 1000)
    )
    assert few == many & {route.route_name for _, route in routes[:400]}
    assert 30 < len(many) < 70


def test_the_cache_follows_the_settings_and_the_files_but_not_a_move(dataset, config, tmp_path):
    def key(config=config):
        return cache_key(data, data.all_routes()[0], config)

    data = dataset
    original = key()
    data = DatasetFolder.open(shutil.copytree(dataset.root, tmp_path / "moved"))
    assert key() == original
    lidar = config.scene.lidar.model_copy(update={"voxel_m": 0.25})
    assert (
        key(config.model_copy(update={"scene": config.scene.model_copy(update={"lidar": lidar})}))
        != original
    )
    (data.all_routes()[0].path / "boxes/0003.json.gz").write_bytes(gzip.compress(b"[]"))
    assert key() != original


@pytest.mark.parametrize("stage", ["perception", "driving"])
def test_view_draws_predictions_beside_labels(dataset, pretrained, trained, tmp_path, stage):
    weights = pretrained if stage == "perception" else trained[0] / "weights.safetensors"
    model = load_any_stage(weights)
    save_model(type(model)(model.config), tmp_path / "untrained.safetensors")
    pictures = []
    for drawn in (weights, tmp_path / "untrained.safetensors"):
        options = ("--frame=20", "--weights", drawn, "--out", tmp_path / "f.png")
        done = carla_pilot("view", dataset.root, *options)
        assert done.returncode == 0, done.stderr
        pictures.append(cv2.imread(str(tmp_path / "f.png")))
    # The predictions follow the weights, and the cameras and labels do not.
    assert 0.02 < (pictures[0] != pictures[1]).any(axis=2).mean() < 0.6


def test_a_recorded_frame_gives_the_network_what_the_live_agent_gave_it(config, hop, tmp_path):
    """The same seed gives the same drive, whether it is recorded or not."""
    (tmp_path / "given").mkdir()
    spy = (
        "--agent",
        Path(__file__).with_name("spying_agent.py"),
        "--agent-config",
        tmp_path / "given",
    )
    drive("eval", tmp_path / "live", "--routes", hop, *spy)
    drive("collect", tmp_path / "stored", "--routes", hop, "--agent=learned")
    data = DatasetFolder.open(tmp_path / "stored")
    model, (route,) = PresetModel(config), data.all_routes()
    samples = DrivingSamples(cached_routes(sources.usable_routes([data]), config, None), model)
    live = [np.load(path) for path in sorted((tmp_path / "given").iterdir())]
    assert len(live) == len(samples) > 10
    for index, given in enumerate(live):
        sample, before = samples[index, None], live[index - 2 if index >= 2 else index]
        assert np.array_equal(sample.inputs["pictures"], [given["pictures"], before["pictures"]])
        # In a batch with another frame, to whose length its sweeps may be padded.
        grids = model.on_device(batch_of([sample, samples[5, None]]).inputs)["voxels"][0]
        for grid, frame in zip(grids, (given, before), strict=True):
            assert torch.equal(grid, voxel_grids(torch.from_numpy(frame["voxels"]), config.scene))
        for name in ("history", "motion", "targets_m"):
            assert np.array_equal(sample.inputs[name], given[name]), name
        # The cache is only a quicker way to what the model's own `inputs` gives.
        previous = route.observation(index - 2) if index >= 2 else None
        uncached = as_tensors(model.inputs(replace(route.observation(index), previous=previous)))
        torch.testing.assert_close(uncached, sample.inputs, rtol=0, atol=0)


def test_simlingos_own_layout_trains_and_those_weights_drive_with_its_rig(tiny, hop, tmp_path):
    drive("collect", tmp_path / "ours", "--routes", hop, "--rig=simlingo")
    (ours,) = DatasetFolder.open(tmp_path / "ours").all_routes()
    folder = shutil.copytree(
        ours.path,
        tmp_path / "theirs/data/simlingo/a/b/c/Town12_Rep0",
        ignore=shutil.ignore_patterns("boxes", "ego*"),
    )
    keys = (
        "ego_matrix",
        "speed",
        "route",
        "target_point",
        "target_point_next",
        "augmentation_translation",
        "augmentation_rotation",
    )
    for path in folder.glob("measurements/*"):
        stored = json.loads(gzip.decompress(path.read_bytes()))
        path.write_bytes(gzip.compress(json.dumps({key: stored[key] for key in keys}).encode()))
    plain, shifted = sources.open_dataset(tmp_path / "theirs", read_rig("simlingo")).usable_routes()
    made, planned = plain.measurement(4), ours.measurement(4)
    assert made.plan.waypoints_m[:20] == pytest.approx(planned.plan.waypoints_m[:20], abs=0.6)
    camera_m, seen = ours.rig.cameras[0].pose.position_m, shifted.measurement(4)
    moved_m = made.pose.to_local(seen.pose.to_parent(camera_m)) - camera_m
    assert moved_m == pytest.approx((0, planned.augmentation_translation), abs=1e-6)
    assert seen.pose.to_parent(seen.target_point) == pytest.approx(
        made.pose.to_parent(made.target_point)
    )
    train(tmp_path / "model", tmp_path / "theirs", "--preset", tiny, "--epochs=8", "--batch-size=4")
    assert load_any_stage(tmp_path / "model/weights.safetensors").trained_labels == set()
    write_routes(tmp_path / "hop.xml", [Route("0", "TownPilot", [(215, -280, 0), (215, -288, 0)])])
    (record,) = drive(
        "eval",
        tmp_path / "run",
        "--routes",
        tmp_path / "hop.xml",
        "--weights",
        tmp_path / "model/weights.safetensors",
    )
    sensors = json.loads((tmp_path / "run/results.json").read_text())["sensors"]
    assert (
        sensors.count("carla_camera"),
        "carla_lidar" in sensors,
        record["scores"]["score_route"],
    ) == (1, False, 100)


def test_a_frame_whose_plan_reverses_is_kept_in_the_dataset_but_not_trained_on(dataset, tmp_path):
    data = DatasetFolder.open(shutil.copytree(dataset.root, tmp_path / "data"))
    (route,), blind = data.all_routes(), read_preset("blind").policy
    stored = route.path / "measurements/0009.json.gz"
    record = json.loads(gzip.decompress(stored.read_bytes()))
    record |= {
        key: np.negative(record[key]).tolist() for key in ("plan_path_m", "plan_waypoints_m")
    }
    stored.write_bytes(gzip.compress(json.dumps(record).encode()))
    (cached,) = cached_routes(sources.usable_routes([data]), blind, tmp_path / "cache")
    assert set(data.usable_frames(route)) - set(cached.frames) == {9}
