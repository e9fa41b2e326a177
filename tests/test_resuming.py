"""A run never mixes two versions of the code, or of what an agent's configuration names."""

import shutil

import pytest
from support import RECKLESS, carla_pilot, drive

from pilot_core.errors import InputError
from pilot_core.route_files import Route, write_routes
from pilot_eval.runs.code import Code, our_files
from pilot_eval.runs.run_folder import claim_folder

AGENT = """
import importlib, pathlib, sys
from reckless_agent import Reckless, get_entry_point
import beside
sys.path.append(str(pathlib.Path(__file__).parents[1] / "elsewhere"))
importlib.import_module("by_" + "name")
"""
FILES = ["mine/beside.py", "elsewhere/by_name.py", "config/deep/gains.json", "mine/unused.py"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With a finished run."""
    root = tmp_path_factory.mktemp("project")
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("1")
    (root / "mine/agent.py").write_text(AGENT)
    shutil.copy(RECKLESS, root / "mine")
    keypoints_m = [(215, -280, 0), (215, -290, 0)]
    write_routes(root / "r.xml", [Route(name, "TownPilot", keypoints_m) for name in "01"])
    assert again(root, "--shard=0/2").returncode == 0
    return root


def again(root, *more):
    options = ("--agent=mine/agent.py", "--agent-config=config", "--routes=r.xml", "--out=run")
    return carla_pilot("eval", *options, *more, cwd=root)


@pytest.fixture
def moved(project, tmp_path):
    return shutil.copytree(project, tmp_path / "moved")


@pytest.mark.parametrize("name", FILES[:3])
def test_an_edit_is_refused_by_name(moved, name):
    (moved / name).write_text("2")
    done = again(moved)
    assert (done.returncode, "Driving" in done.stdout) == (2, False)
    assert f"{name.removeprefix('mine/')} has changed" in done.stderr


def test_a_new_file_in_the_configuration_is_refused(moved):
    (moved / "config/model_2.pth").touch()
    assert "config/model_2.pth is new" in again(moved).stderr


def test_a_project_that_was_moved_or_edited_elsewhere_resumes(moved):
    (moved / "mine/unused.py").write_text("2")
    (moved / "config/.DS_Store").touch()
    done = again(moved)
    assert (done.returncode, done.stdout.count("Driving route")) == (0, 1)


def test_seeds_of_two_versions_are_not_pooled(moved):
    (moved / "elsewhere/by_name.py").write_text("2")
    assert again(moved, "--shard=0/2", "--seed=1", "--out=next").returncode == 0
    done = carla_pilot("score", "run", "next", cwd=moved)
    assert "different versions of ../elsewhere/by_name.py" in done.stderr


def test_an_edit_during_a_run_stops_it_before_a_result_is_mixed_in(moved):
    with (moved / "mine/agent.py").open("a") as agent:
        agent.write("pathlib.Path(beside.__file__).write_text('3')\n")
    done = again(moved, "--out=fresh")
    assert (done.returncode, "beside.py has changed" in done.stderr) == (2, True)
    assert not list(moved.glob("fresh/routes/*/outcome.json"))


def test_our_own_code_is_part_of_a_run(short_route, tmp_path):
    drive("eval", tmp_path, "--agent=expert", "--routes", short_route, "--max-game-time=1")
    listed = (tmp_path / "code.json").read_text()
    for name in ("planner/control.py", "pilot_sim/world/dynamics.py", "builtin/criteria.py"):
        assert name in listed


def test_code_may_change_only_until_there_are_results(tmp_path):
    (source := tmp_path / "model.py").write_text("1")

    def claim(has_results):
        code = Code(our_files("pilot_core") | {"model.py": source})
        with claim_folder(
            tmp_path / "run", {"code_sha256": code.sha256}, code, lambda: has_results
        ):
            pass

    claim(False)
    source.write_text("22")
    claim(False)
    source.write_text("333")
    with pytest.raises(InputError, match=r"model\.py has changed since the run"):
        claim(True)
