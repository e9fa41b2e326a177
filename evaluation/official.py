"""The user's checkout of an official evaluator, and the command that runs it."""

import hashlib
import json
import os
import re
from functools import cache
from pathlib import Path

from evaluation import bench2drive
from evaluation.guard import guarded_environment, prepend
from evaluation.processes import module_command
from evaluation.scoring.rules import Rules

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


def prefer_bench2drive() -> None:
    """BENCH2DRIVE_ROOT, where it is set, stands for the two roots inside that clone."""
    if root := os.environ.get("BENCH2DRIVE_ROOT"):
        os.environ["LEADERBOARD_ROOT"] = str(Path(root, "leaderboard"))
        os.environ["SCENARIO_RUNNER_ROOT"] = str(Path(root, "scenario_runner"))


def client_environment() -> dict[str, str]:
    """For a process that drives: the guard, and whichever official packages the user has."""
    environment = guarded_environment()
    for variable, (folder, _, _) in ROOTS.items():
        if root := os.environ.get(variable):
            prepend(environment, "PYTHONPATH", Path(root, folder).resolve())
    return environment


def leaderboard_file(relative: str) -> Path:
    return Path(os.environ["LEADERBOARD_ROOT"], relative).resolve()


def source_has(path: Path, pattern: str) -> bool:
    return path.is_file() and bool(re.search(pattern.encode(), path.read_bytes(), re.M))


def rules() -> Rules:
    """Whose rules the checkout applies. None of them states its version."""
    if bench2drive.is_evaluator(leaderboard_file(EVALUATOR)):
        return Rules.BENCH2DRIVE
    if source_has(leaderboard_file(EVALUATOR), "--trafficManagerPort"):
        return Rules.V1
    statistics = leaderboard_file("leaderboard/utils/statistics_manager.py")
    return Rules.V2_0 if source_has(statistics, "PENALTY_PERC_DICT") else Rules.V2_1


@cache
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
    arguments: list[str],
    server_is_running: bool = True,
    witness_folder: Path | None = None,
    video: bool = False,
) -> list[str]:
    """Only Bench2Drive's evaluator can start a server that is not running."""
    folder = str(witness_folder) if witness_folder else None
    options = {"server_is_running": server_is_running, "witness_folder": folder, "video": video}
    script = leaderboard_file(EVALUATOR)
    return module_command("evaluation.launcher", json.dumps(options), script, *arguments)
