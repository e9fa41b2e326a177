"""The user's checkout of an official evaluator or of a fork, and the command that runs it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pilot_core.errors import InputError
from pilot_core.module_names import OUR_FOLDER
from pilot_eval.guard import guarded_environment, prepend
from pilot_eval.hosted.machine import SERVER_SCRIPT
from pilot_eval.hosted.supervising import Supervision
from pilot_eval.official.host import Host, hosted_command
from pilot_eval.runs.processes import PLANNER_CACHE
from pilot_eval.scoring.rules import Rules

EVALUATOR = "leaderboard/leaderboard_evaluator.py"
# For each variable: the folder under it that Python must search, a file there, and what it is.
ROOTS = {
    "LEADERBOARD_ROOT": ("", EVALUATOR, "a clone of carla-simulator/leaderboard"),
    "SCENARIO_RUNNER_ROOT": ("", "srunner/scenarios", "a clone of carla-simulator/scenario_runner"),
    "CARLA_ROOT": (
        "PythonAPI/carla",
        "agents/navigation",
        "CARLA's folder or a clone of its source, for the `agents` package",
    ),
}


@contextmanager
def roots_restored() -> Iterator[None]:
    """Choosing a benchmark or a fork sets these variables, and must not reach the next run."""
    before = {variable: os.environ[variable] for variable in ROOTS if variable in os.environ}
    try:
        yield
    finally:
        for variable in ROOTS:
            os.environ.pop(variable, None)
        os.environ.update(before)


def prefer_bench2drive() -> None:
    """BENCH2DRIVE_ROOT, where it is set, stands for the two roots inside that clone."""
    if root := os.environ.get("BENCH2DRIVE_ROOT"):
        os.environ["LEADERBOARD_ROOT"] = str(Path(root, "leaderboard"))
        os.environ["SCENARIO_RUNNER_ROOT"] = str(Path(root, "scenario_runner"))


def prefer_fork(evaluator_file: Path) -> None:
    """A fork's file stands for its own root, and for the scenario_runner that lies beside that."""
    package = evaluator_file.resolve().parent
    if not evaluator_file.is_file() or package.name != "leaderboard":
        raise InputError(
            f"--evaluator-file must be a file in a fork's `leaderboard` package, such as "
            f"FORK/leaderboard/{EVALUATOR}, not {evaluator_file}."
        )
    root, named = package.parent, os.environ.get("LEADERBOARD_ROOT")
    if named and Path(named).resolve() == root and os.environ.get("SCENARIO_RUNNER_ROOT"):
        return  # the user has chosen both
    os.environ["LEADERBOARD_ROOT"] = str(root)
    # SimLingo pairs `leaderboard_autopilot` with `scenario_runner_autopilot`.
    beside = root.with_name(root.name.replace("leaderboard", "scenario_runner"))
    if (beside / "srunner").is_dir():
        os.environ["SCENARIO_RUNNER_ROOT"] = str(beside)


def client_environment(host: Host) -> dict[str, str]:
    """For a process that drives: the guard, and whichever official packages the user has."""
    environment = guarded_environment()
    if not host.is_ours:
        prepend(environment, "PATH", Path(host.python).parent)
        entries = environment.get("PYTHONPATH", "").split(os.pathsep)
        theirs = [entry for entry in entries if Path(entry).resolve() != OUR_FOLDER]
        environment["PYTHONPATH"] = os.pathsep.join(theirs)
    if host.work_dir:  # forks' scripts leave it on the path, and their agents import from it
        prepend(environment, "PYTHONPATH", host.work_dir)
    for variable, (folder, _, _) in ROOTS.items():
        if root := os.environ.get(variable):
            environment[variable] = str(Path(root).resolve())  # the working folder may differ
            prepend(environment, "PYTHONPATH", Path(root, folder).resolve())
    return environment


def package_folders() -> list[Path]:
    """Those of the official packages, wherever the variables point."""
    packages = ("leaderboard", "srunner", "PythonAPI")
    roots = zip(map(os.environ.get, ROOTS), packages, strict=True)
    return [Path(root, package).resolve() for root, package in roots if root]


def leaderboard_file(relative: str) -> Path:
    return Path(os.environ["LEADERBOARD_ROOT"], relative).resolve()


def source_has(path: Path, pattern: str) -> bool:
    return path.is_file() and bool(re.search(pattern.encode(), path.read_bytes(), re.M))


def rules(script: Path | None = None) -> Rules:
    """Whose rules the checkout applies, or began with. None of them states its version."""
    script = script or leaderboard_file(EVALUATOR)
    if source_has(script, f"{SERVER_SCRIPT}|TickRuntimeError"):
        return Rules.BENCH2DRIVE
    if source_has(script, "--trafficManagerPort"):
        return Rules.V1
    statistics = leaderboard_file("leaderboard/utils/statistics_manager.py")
    return Rules.V2_0 if source_has(statistics, "PENALTY_PERC_DICT") else Rules.V2_1


def scenario_types() -> set[str]:
    """The evaluator skips any other, and scores the route without it."""
    files = Path(os.environ["SCENARIO_RUNNER_ROOT"], "srunner/scenarios").glob("*.py")
    names = (re.findall(rb"^class (\w+)", path.read_bytes(), re.M) for path in files)
    return {name.decode() for found in names for name in found}


def fingerprint() -> str:
    """Of both checkouts' code, so that an altered copy is never taken for the same evaluator."""
    digest = hashlib.sha256()
    for variable, package in (
        ("LEADERBOARD_ROOT", "leaderboard"),
        ("SCENARIO_RUNNER_ROOT", "srunner"),
    ):
        for path in sorted(Path(os.environ[variable], package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def evaluator_command(
    host: Host,
    script: Path,
    arguments: list[str],
    server_is_running: bool = True,
    supervision: Supervision | None = None,
) -> list[str]:
    """Only Bench2Drive's evaluator can start a server that is not running."""
    options = {
        "server_is_running": server_is_running,
        "cache": str(PLANNER_CACHE),
        "supervision": supervision,
    }
    return hosted_command(host.python, "launcher", json.dumps(options), script, *arguments)
