"""Data that needs no server: from episodes, from posed frames and from logs."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support import carla_pilot

import carla_pilot as cp
from data_collection.dataset.checks import first_fault_in
from data_collection.dataset.merging import merge
from data_collection.dataset.store import DatasetFolder
from leaderboard_configs import SMOKE_ROUTES
from planner.plan import Signal
from policy.weights import read_weights
from training.data.fresh import FreshRoute, FreshSamples, FreshSource
from training.data.sampling import EpochSampler

MODELS = Path(__file__).with_name("own_models.py")
SHORT = {"family": "crossing-walker", "town": "TownPilot", "max_game_time": 5, "cars": 5}
pytestmark = pytest.mark.usefixtures("as_a_new_user")


def sound_routes(folder):
    dataset = DatasetFolder.open(folder)
    assert [first_fault_in(dataset, route) for route in dataset.all_routes()] == [None] * len(
        dataset.all_routes()
    )
    return dataset.all_routes()


def contents(folder):
    files = (path for path in (folder / "data").rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_episodes_give_the_same_dataset_on_two_workers_and_after_a_loss(tmp_path):
    results = cp.collect(episodes=3, out=tmp_path / "one", label="semantics", **SHORT)
    routes = sound_routes(tmp_path / "one")
    assert [route.frame_count() for route in routes] == [19] * 3
    assert (results.evaluator, results.server, len(results.records)) == ("episodes", "embedded", 3)
    assert any("no benchmark's score" in note for note in results.notes)
    assert (cp.Dataset(tmp_path / "one")[10]["semantics"] == 1).float().mean() > 0.1
    whole = contents(tmp_path / "one")
    cp.collect(episodes=3, out=tmp_path / "two", label="semantics", workers=2, **SHORT)
    shutil.rmtree(routes[1].path)
    cp.collect(episodes=3, out=tmp_path / "one", label="semantics", **SHORT)
    assert contents(tmp_path / "one") == contents(tmp_path / "two") == whole
    with pytest.raises(cp.InputError, match="holds a run with different seed"):
        cp.collect(episodes=3, out=tmp_path / "one", label="semantics", seed=1, **SHORT)


def test_a_model_drives_given_routes_and_the_expert_labels(tmp_path):
    options = ("--agent=learned", f"--routes={SMOKE_ROUTES}", "--routes-subset=1", "--cars=0")
    done = carla_pilot("collect", "--episodes=2", "--max-game-time=6", *options, "--out", tmp_path)
    assert "learned agent, episodes" in done.stdout, done.stderr
    routes = sound_routes(tmp_path)
    assert [route.path.parents[1].name for route in routes] == ["learned"] * 2
    assert [r.result()["route_id"] for r in routes] == [f"RouteScenario_1_rep{n}" for n in (0, 1)]
    assert max(tick.speed_mps for tick in routes[0].ego_motion()) > 3
    assert routes[0].measurement(10).plan.travelled_m[-1] > 5


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"episodes": 1, "server": "carla"}, "--server does not go with --episodes"),
        ({"episodes": 1, "video": True}, "--video does not go with --episodes"),
        ({"family": "door"}, "--family needs --episodes"),
        ({"from_run": "run", "disturb": True}, "--disturb does not go with --from-run"),
        ({"from_run": "nowhere"}, "nowhere is not the folder of a run"),
        ({"episodes": 2, "shard": "2/3"}, "Shard 2/3 is empty"),
    ],
)
def test_options_that_would_do_nothing_are_refused(tmp_path, keywords, message):
    with pytest.raises(cp.InputError, match=message):
        cp.collect(out=tmp_path / "data", **keywords)
    assert not (tmp_path / "data").exists()


def test_a_log_renders_into_what_the_client_recorded(dataset, tmp_path):
    """That drive went through the server and the official client."""
    cp.collect(from_run=dataset.root, out=tmp_path, label=["depth", "semantics"])
    (theirs,), (ours,) = dataset.all_routes(), sound_routes(tmp_path)
    assert ours.result()["scores"] == theirs.result()["scores"]
    assert abs(ours.frame_count() - theirs.frame_count()) <= 1
    signals, plan_errors_m = set(), []
    for index in range(0, ours.frame_count() - 1, 2):
        new, old = ours.measurement(index), theirs.measurement(index)
        assert (new.time_s, *new.pose) == pytest.approx((old.time_s, *old.pose), abs=0.05)
        assert new.target_point == pytest.approx(old.target_point, abs=1.5)
        assert bool(new.stop_line) == bool(old.stop_line)
        if old.stop_line:
            assert new.stop_line.distance_m == pytest.approx(old.stop_line.distance_m, abs=0.3)
            signals.add((new.stop_line.signal, old.stop_line.signal))
        plan_errors_m.append(np.abs(new.plan.waypoints_m - old.plan.waypoints_m).max())
        if index % 20 == 0:
            seen, then = ours.observation(index), theirs.observation(index)
            assert np.abs(np.subtract(seen.pictures, then.pictures, dtype=int)).mean() < 2.5
            assert len(seen.lidar_m) == pytest.approx(len(then.lidar_m), rel=0.03)
            assert abs(len(ours.boxes(index)) - len(theirs.boxes(index))) <= 1
    assert signals >= {(Signal.RED, Signal.RED), (Signal.GREEN, Signal.GREEN)}
    assert np.percentile(plan_errors_m, 75) < 0.5


def test_a_log_renders_with_another_rig(dataset, tmp_path):
    cp.collect(
        from_run=dataset.root, out=tmp_path, set={"rig.image_width_px": 64, "rig.lidar": None}
    )
    sample = cp.Dataset(tmp_path)[30]
    assert (sample["rgb"].shape, "lidar_m" in sample) == ((128, 64, 3), False)


def test_posed_frames_are_balanced_and_their_labels_are_in_their_pictures(tmp_path):
    shares = {
        "signals.stop_sign": 0,
        "signals.none": 0,
        "objects": {"walker": 1},
        "weathers": {"clear": 1},
    }
    cp.pose(out=tmp_path, frames=90, cars=0, label="semantics", set=shares, town="TownPilot")
    frames = [(route, n) for route in sound_routes(tmp_path) for n in range(route.frame_count())]
    lines = [route.measurement(n).stop_line for route, n in frames]
    counts = Counter(line.signal for line in lines)
    assert (len(frames), len(counts), min(counts.values()) >= 18) == (90, 3, True)
    assert np.histogram([line.distance_m for line in lines], 3, (5, 36))[0].min() >= 18
    rig, lit, walkers = frames[0][0].rig, [], []
    for (route, n), line in zip(frames, lines, strict=True):
        (box,), camera = (box for box in route.boxes(n) if box.id > 0), rig.cameras[0]
        ((u, v),), (is_seen,) = rig.project(camera, np.array([box.position]) + (0, 0, 0.2))
        tags = route.label(n, "semantics", camera)
        walkers += [12 in tags[int(v) - 1 : int(v) + 2, max(int(u) - 1, 0) : int(u) + 2]] * bool(
            is_seen
        )
        lamp_m = np.array(line.faces_m[:1]) + (0, 0, 0.35 * (line.signal - Signal.YELLOW))
        ((u, v),), (is_seen,) = rig.project(camera, lamp_m)
        if is_seen and line.distance_m < 15 and line.signal != Signal.YELLOW:
            red, green, _ = route.observation(n).pictures[0][int(v), int(u)].tolist()
            lit.append((red > green) == (line.signal == Signal.RED))
    assert (len(walkers) > 50, np.mean(walkers) > 0.9) == (True, True)
    assert (len(lit) > 5, np.mean(lit) > 0.85) == (True, True)


def test_a_longer_run_of_posed_frames_merges_with_a_shorter_one_without_copies(tmp_path):
    datasets = [DatasetFolder.open(cp.pose(out=tmp_path / str(n), frames=n)) for n in (32, 35)]
    assert merge(datasets, tmp_path / "both")[0] == 2
    route = datasets[0].all_routes()[0]
    assert any(route.measurement(n).throttle > 0 for n in range(32))


def test_a_drive_that_crashed_is_not_rendered(dataset, tmp_path):
    run = shutil.copytree(
        dataset.root, tmp_path / "run", ignore=shutil.ignore_patterns("data", "cache")
    )
    outcome = json.loads((path := run / "routes/0000/outcome.json").read_text())
    outcome["record"]["status"] = "Failed - Agent crashed"
    path.write_text(json.dumps(outcome))
    with pytest.raises(cp.InputError, match="has no finished drive"):
        cp.collect(from_run=run, out=tmp_path / "data")


def test_shares_that_cannot_be_drawn_are_refused(tmp_path):
    with pytest.raises(cp.InputError, match="each need a share above zero"):
        cp.pose(out=tmp_path / "data", frames=1, set={"objects": {"walker": 0}})


def test_training_on_fresh_samples_learns_and_stores_no_frame(tmp_path):
    changes = {"policy.model.start_mps": 20, "driving.learning_rate": 0.5}
    options = {"model": f"{MODELS}:Cruiser", "set": changes, "family": "hard-braking"}
    cp.train(fresh=64, epochs=2, batch_size=4, out=tmp_path, **options)
    first, last = map(json.loads, (tmp_path / "metrics.jsonl").read_text().splitlines())
    assert last["loss"] < 0.8 * first["loss"]
    assert not [path for path in tmp_path.rglob("*") if path.suffix in (".jpg", ".laz", ".npy")]
    with pytest.raises(cp.InputError, match="Give a dataset to train on, or --fresh"):
        cp.train(out=tmp_path / "nothing")


@pytest.mark.parametrize("stage", ["driving", "perception"])
def test_the_preset_trains_on_fresh_posed_frames(tmp_path, stage):
    weights = cp.train(
        fresh_posed=16,
        stage=stage,
        set="posed.signals.stop_sign=0",
        epochs=1,
        batch_size=8,
        out=tmp_path,
    )
    assert read_weights(weights).header.stage == stage
    assert np.isfinite(json.loads((tmp_path / "metrics.jsonl").read_text())["loss"])


def test_fresh_samples_are_new_in_every_epoch_and_after_a_resume():
    class Named(list):
        def __getitem__(self, key):
            return super().__getitem__(key[0])

        def situations(self):
            return np.zeros(len(self), np.uint8)

    def routes(seed):
        return (FreshRoute((seed, number), np.arange(5), None) for number in range(10**6))

    def drawn(*epochs):
        def samples_of(routes):
            return Named((route, frame) for route, frames, _ in routes for frame in frames)

        samples = FreshSamples(Named("abcd"), [FreshSource(20, routes)], samples_of, seed=0)
        samplers = (
            EpochSampler(samples.situations(), 0, lambda e=e: (e, 0), False, 0, 1, 20)
            for e in epochs
        )
        return [samples[key] for sampler in samplers for key in sampler]

    through, resumed = drawn(0, 1), drawn(1)
    assert (len(through), len(set(through)), through) == (48, 44, drawn(0, 1))
    assert set(through) & set(resumed) == set("abcd")
