"""What `import carla_pilot` gives."""

import inspect
import json
import os
import pickle
import subprocess
import sys
from enum import Enum
from pathlib import Path

import numpy as np
import pytest
import torch
from support import RECKLESS, carla_pilot

import carla_pilot as cp
from carla_pilot import evaluating
from carla_pilot.cli.commands import collect, evaluate, pose, replay, score, train
from carla_pilot.cli.main import app
from pilot_eval.runs.track import SPEED, read_track

LIBRARY_PAGE = Path(__file__).parents[1] / "docs/library.md"
pytestmark = pytest.mark.usefixtures("as_a_new_user")


def test_importing_it_and_scoring_load_no_torch():
    script = (
        "import sys, carla_pilot as cp; before = set(sys.modules); cp.score, cp.Plan, cp.evaluate"
    )
    script += "; print('numpy' in before, 'torch' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert printed.split() == ["False", "False"]


def test_every_name_is_there_and_is_documented():
    page = LIBRARY_PAGE.read_text()
    assert [name for name in cp.__all__ if not getattr(cp, name) or f"`{name}" not in page] == []
    with pytest.raises(AttributeError, match="evalute"):
        _ = cp.evalute


@pytest.mark.parametrize(
    "command",
    [evaluate.evaluate, collect.collect, pose.pose, replay.replay, train.train, score.score],
)
def test_the_keywords_are_the_commands_options_with_the_same_defaults(command):
    def defaults(function):
        found = {n: p.default for n, p in inspect.signature(function).parameters.items()}
        return {
            n: v.value if isinstance(v, Enum) else v for n, v in found.items() if n != "as_json"
        }

    assert defaults(getattr(cp, command.__name__)) == defaults(command)


def test_a_request_comes_back_the_same_from_its_options(monkeypatch):
    """Slurm's tasks get it that way."""
    keywords = {name: p.default for name, p in inspect.signature(cp.evaluate).parameters.items()}
    keywords |= {"maps": ["a b", "-c"], "video": True, "track": "MAP", "without": "lidar", "gpu": 1}
    keywords |= {"set": {"control.speed_kd": 1e-7, "costs": {"a=b": 2}}, "slurm_option": "time=5"}
    request, received = evaluating._Request.of(keywords), []
    monkeypatch.setattr(
        "carla_pilot.cli.run_display.drive_and_show", lambda _, given: received.append(given)
    )
    app(["eval", *request.as_options()], standalone_mode=False)
    assert evaluating._Request.of(received[0]) == request


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"workers": 0}, "workers: Input should be greater than 0"),
        ({"benchmark": "b2d"}, "benchmark: Input should be 'smoke', 'longest6'"),
        ({"set": {"control.lookahed_m": 3}}, r"Did you mean control\.lookahead_m\?"),
        ({"set": "reranking.risk=high"}, r"reranking\.risk: Input should be a valid number"),
        ({"agent": RECKLESS, "set": "a=1"}, "Give yours its own --agent-config"),
        ({"agent": "expert", "set": "reranking.risk=1"}, "This command has top_speed_mps, control"),
        ({"routes": "nowhere.xml"}, "Cannot read the routes file"),
    ],
)
def test_bad_keywords_raise_one_clear_error(tmp_path, keywords, message):
    with pytest.raises(cp.InputError, match=message):
        cp.evaluate(out=tmp_path / "run", **keywords)
    assert not (tmp_path / "run").exists()


def test_choosing_a_benchmark_does_not_reach_the_next_run(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH2DRIVE_ROOT", str(tmp_path))
    monkeypatch.setenv("LEADERBOARD_ROOT", "the stock one")
    with pytest.raises(cp.InputError, match="LEADERBOARD_ROOT should be"):
        cp.evaluate(benchmark="bench2drive", agent="expert")
    assert os.environ["LEADERBOARD_ROOT"] == "the stock one"
    assert "SCENARIO_RUNNER_ROOT" not in os.environ


def test_settings_reach_the_car_are_recorded_and_belong_to_the_run(short_route, tmp_path):
    def driven(name, changes):
        results = cp.evaluate(agent="expert", routes=short_route, out=tmp_path / name, set=changes)
        return results, read_track(results.out / "routes/0000")[:, SPEED]

    slow, slow_mps = driven("slow", {"top_speed_mps": 5})
    _, soft_mps = driven("soft", {"top_speed_mps": 5, "control.speed_kp_per_s": 0.5})
    assert slow_mps.max() == pytest.approx(5, abs=0.3)
    assert soft_mps[:60].sum() < 0.8 * slow_mps[:60].sum()
    assert json.loads((slow.out / "run.json").read_text())["settings"]["top_speed_mps"] == 5
    with pytest.raises(cp.InputError, match="holds a run with different settings"):
        driven("slow", {})
    scores = cp.score(slow.out, against=tmp_path / "soft")
    printed = json.loads(carla_pilot("score", slow.out, "--json").stdout)
    assert slow.driving_score == scores.driving_score == printed["driving_score"] > 0
    assert scores.comparison.difference == scores.driving_score - scores.against.driving_score


def test_a_crash_is_raised_and_not_returned_as_a_score(short_route, tmp_path):
    (tmp_path / "broken.py").write_text(
        "def get_entry_point(): return 'Agent'\nclass Agent:\n    def __init__(self, *_): 1 / 0\n"
    )
    with pytest.raises(cp.RoutesFailedError, match="Route 7 is not done") as raised:
        cp.evaluate(agent=tmp_path / "broken.py", routes=short_route, out=tmp_path / "run")
    assert pickle.loads(pickle.dumps(raised.value)).results.crashed == ["RouteScenario_7_rep0"]


def test_a_dataset_goes_through_a_plain_loader_with_the_documented_keys(dataset):
    data, (route,) = cp.Dataset(dataset.root), dataset.all_routes()
    batch = next(iter(torch.utils.data.DataLoader(data, batch_size=4, sampler=[0, 40, 41, -1])))
    assert (len(data), batch["frame"].tolist()) == (route.frame_count(), [0, 40, 41, len(data) - 1])
    page = LIBRARY_PAGE.read_text()
    of_first_camera = [key for key in batch if "_left" not in key and "_right" not in key]
    assert [key for key in of_first_camera if f"`{key}`" not in page] == []
    assert batch["waypoints_m"][1].numpy() == pytest.approx(route.measurement(40).plan.waypoints_m)
    points_m = batch["lidar_m"][1, : batch["lidar_count"][1]]
    assert np.allclose(points_m, data.observation(np.int64(40)).lidar_m, atol=1e-4)
    is_sky = batch["semantics"] == 11
    red, _, blue = batch["rgb"][is_sky].float().mean(0)
    assert blue > red + 10
    assert batch["depth_m"][:, -1, 128].tolist() == pytest.approx([5.75] * 4, abs=0.3)
    with pytest.raises(IndexError):
        data[len(data)]


def test_a_script_with_no_main_guard_trains_on_two_processes_and_runs_once(dataset, tmp_path):
    models = Path(__file__).with_name("own_models.py")
    (tmp_path / "script.py").write_text(
        "import carla_pilot as cp\nprint('the script began', flush=True)\n"
        f"cp.train({str(dataset.root)!r}, model='{models}:Cruiser', epochs=1, devices=2, "
        "loader_workers=0, cache='cache', out='model')"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, timeout=300)
    assert printed.count(b"the script began") == 1
    assert json.loads((tmp_path / "model/run.json").read_text())["devices"] == 2
    assert (tmp_path / "model/weights.safetensors").exists()
