"""Collected datasets: their labels, the checks on them, merging, and interrupted collection."""

import errno
import gzip
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import psutil
import pytest
from support import SHARED, carla_pilot, drive, environment, wait_for

from carla_pilot import Dataset
from data_collection.dataset.checks import first_fault_in
from data_collection.dataset.merging import merge
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import InputError
from pilot_core.route_files import Route, write_routes
from pilot_eval.runs.processes import module_command
from pilot_sim.world.tags import Tag

LABELS = ("--label=depth", "--label=semantics", "--label=flow")


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    path = tmp_path_factory.mktemp("routes") / "two.xml"
    ends = ((215, -280, 0), (215, -310, 0)), ((215, -165, 0), (215, -195, 0))
    write_routes(path, [Route(str(n), "TownPilot", list(pair)) for n, pair in enumerate(ends)])
    return path


@pytest.fixture(scope="module")
def shards(tmp_path_factory, routes):
    folders = [tmp_path_factory.mktemp("shard") for _ in range(2)]
    for index, out in enumerate(folders):
        drive("collect", out, "--routes", routes, f"--shard={index}/2", *LABELS)
    return [DatasetFolder.open(out) for out in folders]


@pytest.fixture
def copy(shards, tmp_path):
    return DatasetFolder.open(shutil.copytree(shards[0].root, tmp_path / "copy"))


def test_label_cameras_agree_with_the_lidar_and_the_speed(shards):
    (route,), index = shards[0].all_routes(), 8  # before a change of gear rocks the body
    camera, points_m = route.rig.cameras[0], route.lidar_m(index)
    pixels, seen = route.rig.project(camera, points_m)
    columns, rows = pixels[seen].astype(int).T
    depth_m = route.label(index, "depth", camera)[rows, columns] / 100
    assert np.median(np.abs(depth_m / points_m[seen, 0] - 1)) < 0.02
    assert route.label(index, "semantics", camera)[-1, 128] == Tag.ROAD
    road_m, step_m = (
        route.label(index, "depth", camera)[-1, 128] / 100,
        route.measurement(index).speed / 20,
    )
    assert step_m > 0.05
    down_px = 63.5 * step_m / (road_m + step_m)
    assert route.label(index, "flow", camera)[-1, 128, 1] == pytest.approx(down_px, rel=0.05)


def edit(name, change):
    def plant(folder):
        record = json.loads(gzip.decompress((folder / name).read_bytes()))
        change(record)
        (folder / name).write_bytes(gzip.compress(json.dumps(record).encode()))

    return plant


def measurement(**changes):
    def change(record):
        record.update({key: new(record[key]) for key, new in changes.items()})

    return edit("measurements/0009.json.gz", change)


def truncate(name):
    return lambda folder: os.truncate(folder / name, (folder / name).stat().st_size // 2)


def picture(pixels):
    return lambda folder: cv2.imwrite(str(folder / "rgb/0009.jpg"), pixels.astype(np.uint8))


FAULTS = {
    "not orthonormal": measurement(ego_matrix=lambda m: (np.array(m) * (1.1, 1, 1, 1)).tolist()),
    "the car moved": measurement(ego_matrix=lambda m: (np.array(m) + 3 * np.eye(4, k=3)).tolist()),
    "its speed is": measurement(speed=lambda mps: 3.6 * mps),
    "not in the ego frame": measurement(route=lambda r: (np.array(r) + (215, -290)).tolist()),
    "not of shape": measurement(plan_path_m=lambda path: path[:-1]),
    "lidar is from simulator frame": measurement(sensor_frames=lambda f: f | {"lidar": 1}),
    "no tick for it": measurement(frame=lambda _: 10**6, sensor_frames=lambda _: {}),
    "it comes 6 ticks after": measurement(frame=lambda n: n + 1, sensor_frames=lambda _: {}),
    "semantics is not of the rig's size": lambda f: cv2.imwrite(
        str(f / "semantics/0009.png"), np.zeros((8, 8), np.uint8)
    ),
    "lanes are not pieces": lambda f: np.save(f.parents[5] / "towns/TownPilot.npy", np.zeros(3)),
    "speed: Field required": edit("measurements/0009.json.gz", lambda r: r.pop("speed")),
    "rgb has a block of zeros": lambda f: (f / "rgb/0009.jpg").write_bytes(
        (jpeg := (f / "rgb/0009.jpg").read_bytes())[:1024] + bytes(512) + jpeg[1536:]
    ),
    "rgb is blank": picture(np.full((128, 256, 3), 9)),
    "rgb is not of the rig's size": picture(np.indices((64, 64, 3)).sum(axis=0)),
    "a picture repeats": lambda f: shutil.copy(f / "rgb_left/0008.jpg", f / "rgb_left/0009.jpg"),
    "boxes/0009.json.gz is missing": lambda f: (f / "boxes/0009.json.gz").unlink(),
    "rgb/notes.txt does not belong": lambda f: (f / "rgb/notes.txt").touch(),
    "rgb is cut short": truncate("rgb/0009.jpg"),
    "frame 9 cannot be read": truncate("lidar/0009.laz"),
    "depth is not a whole PNG": truncate("depth/0009.png"),
    "Compressed file ended": truncate("ego_motion.jsonl.gz"),
    "results.json.gz": lambda f: (f / "results.json.gz").unlink(),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_planted_fault_is_found(copy, message):
    (route,) = copy.all_routes()
    FAULTS[message](route.path)
    assert message in first_fault_in(copy, route)


def counts(done):
    rows = (line.rsplit(maxsplit=1) for line in done.stdout.splitlines() if line.strip())
    return {name.strip(): int(count) for name, count in rows if count.isdecimal()}


def test_shards_merge_by_links_twice_over_and_the_counts_reconcile(shards, tmp_path):
    for added in (2, 0):
        done = carla_pilot("merge", *(shard.root for shard in shards), "--out", tmp_path / "all")
        assert f"Added {added} routes" in done.stdout
    routes = DatasetFolder.open(tmp_path / "all").usable_routes()
    assert sorted(route.route_name[-1] for route in routes) == ["0", "1"]
    assert (routes[0].path / "rgb/0000.jpg").stat().st_nlink == 2
    done = carla_pilot("check", tmp_path / "all")
    found = counts(done)
    assert (done.returncode, found["Routes collected"], found["usable"]) == (0, 2, 2)
    assert found["Frames collected"] == len(list(tmp_path.glob("all/data/**/lidar/*")))


def test_merge_copies_across_file_systems_and_refuses_what_does_not_fit(
    copy, shards, tmp_path, monkeypatch
):
    def refuse(source, target):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    assert merge([shards[0]], tmp_path / "far") == (1, 0)
    far = DatasetFolder.open(tmp_path / "far")
    assert first_fault_in(far, far.all_routes()[0]) is None
    edit("results.json.gz", lambda r: r["meta"].update(duration_system=1e3))(
        copy.all_routes()[0].path
    )
    assert merge([copy], far.root) == (0, 1)
    edit("results.json.gz", lambda r: r.update(status="Failed"))(copy.all_routes()[0].path)
    with pytest.raises(InputError, match="have one name, but differ"):
        merge([shards[1], copy], far.root)
    with pytest.raises(InputError, match="another rig or other labels"):
        merge([DatasetFolder(copy.root, copy.manifest.model_copy(update={"labels": ()}))], far.root)
    assert len(far.all_routes()) == 1


def test_no_usable_sample_is_an_error_that_says_why(copy):
    edit("results.json.gz", lambda r: r["infractions"]["red_light"].append("ran"))(
        copy.all_routes()[0].path
    )
    done = carla_pilot("check", copy.root)
    assert (done.returncode, counts(done)["the expert's fault: red_light"]) == (1, 1)
    assert (
        "no usable sample: every route is rejected (the expert's fault: red_light)" in done.stderr
    )
    assert copy.usable_routes() == []


def test_a_crash_costs_its_frames_and_every_reader_says_so(dataset, tmp_path, capsys):
    data = DatasetFolder.open(shutil.copytree(dataset.root, tmp_path / "data"))
    (route,) = data.all_routes()
    x_m, y_m, _ = route.measurement(20).pose
    crash = f"Agent collided at (x={x_m:.3f}, y={y_m:.3f}, z=0.0)"
    edit("results.json.gz", lambda r: r["infractions"]["collisions_layout"].append(crash))(
        route.path
    )
    found = counts(carla_pilot("check", data.root))
    left_out, kept = found["collisions_layout"], found["usable, each one sample for `train`"]
    assert (24 <= left_out < 28, left_out + kept) == (True, route.frame_count())  # 4 s and 2 s
    samples = Dataset(data.root)
    assert (len(samples), samples[-1]["frame"]) == (kept, route.frame_count() - 1)
    assert f"{left_out} for collisions_layout" in capsys.readouterr().out


def test_what_a_mac_leaves_rejects_nothing(copy, tmp_path):
    (route,) = copy.all_routes()
    for litter in (route.path / "rgb/.DS_Store", route.path / "rgb/._0003.jpg"):
        litter.touch()
    (tmp_path / "merged").mkdir()
    (tmp_path / "merged/.DS_Store").touch()
    assert (first_fault_in(copy, route), merge([copy], tmp_path / "merged")) == (None, (1, 0))


def test_two_merges_into_one_folder_take_turns(shards, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(merge, [shards] * 4, [tmp_path / "all"] * 4))
    merged = DatasetFolder.open(tmp_path / "all")
    assert sorted(added) == [(0, 2)] * 3 + [(2, 0)]
    assert [first_fault_in(merged, route) for route in merged.all_routes()] == [None, None]


@pytest.mark.parametrize(
    ("change", "message"),
    [("rig.image_width_px=8000", "4096 a side"), ("rig.cameras.0.z_m=5", "over 3.0 m")],
)
def test_a_rig_past_the_limits_is_refused_at_once(tmp_path, change, message):
    done = carla_pilot("collect", "--set", change, "--out", tmp_path / "data")
    assert (done.returncode, message in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_drawing_a_damaged_frame_gets_one_line(copy, tmp_path):
    truncate("lidar/0009.laz")(copy.all_routes()[0].path)
    done = carla_pilot("view", copy.root, "--frame=9", "--out", tmp_path / "frame.png")
    (line,) = done.stderr.splitlines()
    assert "Cannot draw" in line


def test_a_route_is_drawn_as_a_video_and_as_a_rerun_recording(shards, tmp_path):
    for name in ("drive.mp4", "drive.rrd"):
        done = carla_pilot("view", shards[0].root, "--out", tmp_path / name)
        assert done.returncode == 0, done.stderr
    (route,) = shards[0].all_routes()
    with av.open(tmp_path / "drive.mp4") as video:
        assert len(list(video.decode())) == route.frame_count()
    assert (tmp_path / "drive.rrd").stat().st_size > sum(
        map(len, route.jpegs(0))
    ) * route.frame_count()


def file_bytes(route):
    """All that does not depend on when the server happened to be reached."""
    return [
        path.read_bytes()
        for name in ("rgb", "lidar", "boxes")
        for path in sorted(route.path.glob(f"{name}/*"))
    ]


def test_a_killed_collection_redoes_only_the_unfinished_route_and_gets_the_same_bytes(
    routes, tmp_path
):
    options = ("collect", "--routes", routes, "--disturb", "--out")
    command = psutil.Popen(
        module_command("carla_pilot", *options, tmp_path / "killed"), env=environment()
    )
    try:
        wait_for((tmp_path / "killed/routes/0001/recording/rgb/0002.jpg").exists)
    finally:
        command.kill()
        command.wait()
    (first,) = DatasetFolder.open(tmp_path / "killed").all_routes()
    written_ns = (first.path / "results.json.gz").stat().st_mtime_ns
    assert "Drives to collect: 1," in carla_pilot(*options, tmp_path / "killed").stdout
    assert carla_pilot(*options, tmp_path / "whole", "--workers=2").returncode == 0
    assert (first.path / "results.json.gz").stat().st_mtime_ns == written_ns
    killed, whole = (
        DatasetFolder.open(tmp_path / name).routes("disturbed") for name in ("killed", "whole")
    )
    assert len(killed) == 2
    assert all(len(file_bytes(route)) == 3 * route.frame_count() > 0 for route in killed)
    assert list(map(file_bytes, killed)) == list(map(file_bytes, whole))


def test_a_route_that_could_not_be_written_or_was_deleted_is_redone(routes, tmp_path):
    options = ("collect", "--routes", routes, "--routes-subset=0", "--out", tmp_path)
    limited = ["prlimit", "--fsize=30000", *module_command("carla_pilot", *options)]
    done = subprocess.run(limited, capture_output=True, text=True, timeout=300, env=environment())
    assert (done.returncode, list(tmp_path.glob("data/**/rgb"))) == (1, [])
    assert carla_pilot(*options).returncode == 0
    (route,) = DatasetFolder.open(tmp_path).usable_routes()
    shutil.rmtree(route.path)
    assert "Drives to collect: 1," in carla_pilot(*options).stdout
    assert route.frame_count()


def test_the_simlingo_rig_has_a_shifted_camera_and_simlingo_reads_it(short_route, tmp_path):
    drive("collect", tmp_path, "--routes", short_route, "--rig=simlingo")
    dataset = DatasetFolder.open(tmp_path)
    (route,) = dataset.usable_routes()
    assert first_fault_in(dataset, route) is None
    assert len(set(route.all_jpegs(0))) == 2
    assert 0 < abs(route.measurement(0).augmentation_rotation) < 20
    reader, checkout = SHARED / "tools/simlingo_read_check.py", os.environ.get("SIMLINGO_ROOT")
    if not (checkout and reader.exists()):
        pytest.skip("the rest needs SIMLINGO_ROOT, and the script that reads through its loader")
    subprocess.run([sys.executable, reader, checkout, tmp_path], check=True, timeout=300)
