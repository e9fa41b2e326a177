"""An agent in an environment of its own, under a stand-in for a fork's evaluator."""

import ast
import json
import os
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import av
import carla
import numpy as np
import pytest
from support import carla_pilot, records_in

from pilot_core.gnss import GeoReference
from pilot_core.module_names import OUR_FOLDER
from pilot_core.source_digest import source_files
from pilot_eval import hosted
from pilot_eval.runs.track import POSITION, SPEED, read_track

AGENT = """
import importlib.util, json, os, sys, time
import carla
import evaluation, planner
from team_code import in_work_dir

def get_entry_point():
    return "Agent"

class Agent:
    def setup(self, config):
        self.track = "MAP"

    def sensors(self):
        camera = {"type": "sensor.camera.rgb", "id": "front", "width": 64, "height": 32, "yaw": 0}
        return [camera, {"type": "sensor.other.gnss", "id": "gnss"}]

    def run_step(self, data, time_s):
        self.fix = data["gnss"][1].latitude, data["gnss"][1].longitude
        if time_s == 0 and not os.fork():  # as a pool of workers would
            time.sleep(600)
        return carla.VehicleControl(throttle=1.0)

    def destroy(self):
        seen = {
            "own_modules": [evaluation.OWNER, planner.OWNER],
            "has_carla_pilot": bool(importlib.util.find_spec("carla_pilot")),
            "prefix": sys.prefix,
            "variables": dict(os.environ),
            "fix": self.fix,
        }
        with open("seen.json", "w") as file:
            json.dump(seen, file)
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Has the client and NumPy, and no more. TEST_AGENT_PYTHON names a real one, such as 3.7."""
    if named := os.environ.get("TEST_AGENT_PYTHON"):
        return Path(named)
    folder = tmp_path_factory.mktemp("an env")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for module in (carla, np):
        for path in Path(module.__file__).parents[1].glob(f"{module.__name__}*"):
            if "pilot" not in path.name:
                (packages / path.name).symlink_to(path)
    write(packages, {"py_trees/__init__.py": "", "py_trees/version.py": "__version__ = '0.8.3'"})
    return folder / "bin/python"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def evaluate(tmp_path, python, short_route):
    """Runs `eval` in a fork's folder, which has modules with the names of our packages."""
    files = {
        "leaderboard/leaderboard/leaderboard_evaluator.py": "",
        "scenario_runner/srunner/scenarios/some.py": "class ParkingExit: pass",
        "carla/PythonAPI/carla/agents/navigation/__init__.py": "",
        "team_code/agent.py": AGENT,
        "team_code/in_work_dir.py": "",
        "team_code/planner.py": "OWNER = 'agent'",
        "evaluation.py": "OWNER = 'agent'",
    }
    write(tmp_path / "fork", files)
    script = tmp_path / "fork/leaderboard/leaderboard/evaluator_local.py"
    shutil.copy(Path(__file__).with_name("stand_in_evaluator.py"), script)

    def run(*options):
        return carla_pilot(
            *("eval", "--routes", short_route, "--out=run", "--agent=fork/team_code/agent.py"),
            *("--agent-python", python, "--evaluator-file", script, "--work-dir=fork", *options),
            cwd=tmp_path,
            CARLA_ROOT="fork/carla",
        )

    return run


def test_it_is_supervised_filmed_and_scored_without_carla_pilot(evaluate, tmp_path, python):
    done = evaluate("--video", "--timeout=60")
    assert done.returncode == 0, done.stdout + done.stderr
    seen, folder = (
        json.loads((tmp_path / "fork/seen.json").read_text()),
        tmp_path / "run/routes/0000",
    )
    assert (seen["own_modules"], seen["has_carla_pilot"]) == (["agent", "agent"], False)
    assert seen["prefix"] == str(python.parents[1])
    assert Path(seen["variables"]["ROUTES"]).parent == folder
    assert seen["variables"]["SCENARIO_RUNNER_ROOT"] == str(tmp_path / "fork/scenario_runner")
    assert read_track(folder)[-1, SPEED] > 0.1
    with av.open(folder / "video.mp4") as video:
        pictures = [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]
    assert (len(pictures), pictures[0].shape) == (10, (844, 1152, 3))
    (record,) = records_in(tmp_path / "run/results.json")
    assert (record["status"], record["track"]) == ("Completed", "MAP")
    run = json.loads((tmp_path / "run/run.json").read_text())
    assert run["evaluator_file"] == "evaluator_local.py"
    assert "RouteCompletionTest.PERCENTAGE_THRESHOLD is missing" in run["rule_changes"]
    assert "changed by a fork. Server: embedded. Track: MAP." in done.stdout
    origin = GeoReference(0.0, 0.0)
    to_world = origin.mercator_m if run["carla_client"] == "0.9.15" else origin.transverse_m
    assert to_world(*seen["fix"]) == pytest.approx(read_track(folder)[-1, POSITION], abs=0.5)


def test_a_fork_of_bench2drive_gets_the_variables_of_its_scripts(evaluate, tmp_path):
    with (tmp_path / "fork/leaderboard/leaderboard/evaluator_local.py").open("a") as script:
        script.write("class TickRuntimeError(Exception): pass")
    write(
        tmp_path,
        {"fork/scenario_runner/srunner/scenarios/some.py": "class VanillaNonSignalizedTurn: pass"},
    )
    scenario = (
        '<scenario name="A_1" type="VanillaNonSignalizedTurn">'
        '<trigger_point x="215" y="-290" z="0" yaw="270"/></scenario>'
    )
    points = "".join(f'<position x="215" y="{y_m}" z="0"/>' for y_m in (-280, -340))
    parts = f"<waypoints>{points}</waypoints><scenarios>{scenario}</scenarios>"
    write(
        tmp_path, {"routes.xml": f'<routes><route id="1" town="TownPilot">{parts}</route></routes>'}
    )
    done = evaluate("--routes=routes.xml", "--track=MAP", "--agent-config=model")
    assert done.returncode == 0, done.stdout + done.stderr
    variables = json.loads((tmp_path / "fork/seen.json").read_text())["variables"]
    names = ("IS_BENCH2DRIVE", "SAVE_PATH", "TEAM_CONFIG", "CHALLENGE_TRACK_CODENAME", "GPU_RANK")
    folder = str(tmp_path / "run/routes/0000")
    assert [variables[name] for name in names] == ["True", folder, "model", "MAP", "0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--track=sensors"], "--track is SENSORS, but the agent declares MAP."),
        (["--benchmark=longest6"], "are not those of longest6: ActorBlockedTest code is missing"),
        (["--evaluator=builtin"], "--agent-python needs the official evaluator"),
        (["--agent-python=fork"], "--agent-python must be a Python program"),
        (["--agent-python=/bin/true"], "must be Python 3.7 or later with the `carla` client"),
        (["--evaluator-file=fork/evaluation.py"], "must be a file in a fork's `leaderboard`"),
        (["--work-dir=absent"], "--work-dir must be a folder"),
        (["--work-dir=."], "ModuleNotFoundError: No module named 'evaluation'"),
    ],
)
def test_a_wrong_set_up_gets_its_cause_and_is_not_tried_again(evaluate, options, message):
    done = evaluate(*options)
    assert (done.returncode, "Trying again" in done.stdout) == (2, False)
    assert message in done.stderr


HOSTED = sorted(Path(*hosted.__path__).glob("*.py"))
THEY_IMPORT = {file for path in HOSTED for file in source_files(path, [OUR_FOLDER], [OUR_FOLDER])}


@pytest.mark.parametrize("path", sorted(THEY_IMPORT), ids=lambda p: f"{p.parent.name}/{p.name}")
def test_what_is_hosted_keeps_to_python_3_7_and_to_what_every_agent_has(path):
    nodes = list(ast.walk(ast.parse(path.read_text(), feature_version=(3, 7))))
    imported = {
        alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
    }
    imported |= {n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level}
    allowed = sys.stdlib_module_names | {"carla", "numpy", "py_trees", "setuptools"}
    allowed |= {"pilot_core", "pilot_eval"}
    if path.name == "errors.py":
        allowed |= {"pydantic"}  # inside a function that nothing hosted calls
    assert {name.partition(".")[0] for name in imported} <= allowed
