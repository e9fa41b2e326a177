"""What a release stored still opens, whole."""

import json
import subprocess
import tarfile

import pytest
from support import SHARED, carla_pilot

import carla_pilot as cp
from pilot_core.module_names import OUR_FOLDER

RELEASE = "9bff9cc"
SAMPLES = SHARED / "released" / f"{RELEASE}.tar.xz"
pytestmark = pytest.mark.usefixtures("as_a_new_user")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    if not SAMPLES.exists():
        pytest.skip(f"needs the release's samples in {SAMPLES}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(SAMPLES) as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_its_dataset_checks_reads_and_trains(released, tmp_path):
    stored = len(list(released.glob("dataset/data/**/measurements/*")))
    assert carla_pilot("check", released / "dataset").returncode == 0
    assert len(list(cp.Dataset(released / "dataset"))) == stored > 0
    cp.train(released / "dataset", out=tmp_path, epochs=1, batch_size=4)
    assert json.loads((tmp_path / "run.json").read_text())["samples"] == [stored, 0]


def test_its_run_scores_as_it_did_and_is_reported(released):
    written = json.loads((released / "run/results.json").read_text())["_checkpoint"]
    then = written["global_record"]["scores_mean"]["score_composed"]
    assert cp.score(released / "run").driving_score == pytest.approx(then)
    assert carla_pilot("report", released / "run").returncode == 0
    assert "<polyline" in (released / "run/report.html").read_text()


def test_its_run_is_said_to_have_no_log_to_replay(released, tmp_path):
    route_id = json.loads((released / "run/run.json").read_text())["route_ids"][0]
    with pytest.raises(cp.InputError, match="has no log of the actors and lights"):
        cp.replay(released / "run", route=route_id, out=tmp_path / "clip.mp4")


@pytest.mark.parametrize("name", ["small", "blind"])
def test_its_weights_drive(name, short_route, tmp_path):
    command = ["git", "show", f"{RELEASE}:leaderboard_configs/weights/{name}.safetensors"]
    shown = subprocess.run(command, cwd=OUR_FOLDER, capture_output=True, timeout=60)
    if shown.returncode:
        pytest.skip(f"needs a clone whose history has {RELEASE}")
    (tmp_path / "then.safetensors").write_bytes(shown.stdout)
    results = cp.evaluate(
        weights=tmp_path / "then.safetensors", routes=short_route, out=tmp_path / "run"
    )
    assert (results.route_completion, results.successes) == (100, 1)
