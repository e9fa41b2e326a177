"""A user whose own modules have the names of our packages."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import RECKLESS, carla_pilot, drive, environment

from pilot_core.module_names import OUR_FOLDER
from pilot_core.source_digest import our_source_files

NAMES = ("agent", "evaluation", "planner", "policy", "simulator", "training")
ARE_THEIRS = f"""
import {", ".join(NAMES)}
assert {{module.OWNER for module in ({", ".join(NAMES)})}} == {{"the user"}}
"""


@pytest.fixture
def theirs(tmp_path):
    """Files, and one package."""
    folder = tmp_path / "theirs"
    (folder / "policy").mkdir(parents=True)
    for name in NAMES:
        path = folder / ("policy/__init__.py" if name == "policy" else f"{name}.py")
        path.write_text("OWNER = 'the user'")
    return folder


def on_path(folder):
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))
    }


def test_our_commands_run_with_theirs_first_on_the_path(theirs, short_route, tmp_path):
    model = theirs / "net.py"
    model.write_text(ARE_THEIRS + Path(__file__).with_name("own_models.py").read_text())
    place = {"cwd": theirs, **on_path(theirs)}
    assert "Usage: carla-pilot" in carla_pilot("--help", **place).stdout
    drive("collect", tmp_path / "data", "--routes", short_route, **place)
    options = ("--model=net:Cruiser", "--epochs=1", "--batch-size=4", "--out", tmp_path / "model")
    done = carla_pilot("train", tmp_path / "data", *options, **place)
    assert done.returncode == 0, done.stderr
    learner = ("--model=net:Cruiser", "--weights", tmp_path / "model/weights.safetensors")
    (record,) = drive(
        "eval", tmp_path / "run", "--routes", short_route, *learner, "--video", **place
    )
    assert record["scores"]["score_route"] == 100
    assert (tmp_path / "run/routes/0000/video.mp4").stat().st_size > 10_000


def test_their_agent_gets_theirs_even_from_the_end_of_the_path(theirs, short_route, tmp_path):
    (tmp_path / "mine.py").write_text(
        f"import sys\nsys.path.append({str(theirs)!r})\n{ARE_THEIRS}" + RECKLESS.read_text()
    )
    options = ("--routes", short_route, "--agent", tmp_path / "mine.py")
    (record,) = drive("eval", tmp_path / "run", *options, **on_path(OUR_FOLDER))
    assert record["scores"]["score_route"] > 0


def test_a_script_gets_theirs_before_and_after_it_uses_the_library(theirs, dataset):
    (theirs / "agent.py").write_text(
        "import carla_pilot as cp\nclass Net(cp.Model): ...\nOWNER = 'the user'"
    )
    (theirs / "script.py").write_text(
        f"from agent import Net\nfrom carla_pilot import Dataset, score\n{ARE_THEIRS}"
        f"root = {str(dataset.root)!r}\n"
        f"print(Dataset(root)[0]['rgb'].shape[0], score(root).routes){ARE_THEIRS}"
    )
    command = [sys.executable, theirs / "script.py"]
    printed = subprocess.check_output(command, env=environment(), text=True, timeout=120)
    assert printed.split() == ["128", "1"]


def test_a_caches_key_covers_all_of_our_code_that_shapes_it_and_no_loss():
    found = {str(path.relative_to(OUR_FOLDER)) for path in our_source_files("training.data.cache")}
    assert found > {"training/labels/rasters.py", "policy/inputs.py", "pilot_core/frames.py"}
    assert not [path for path in found if "losses" in path or "network" in path]
