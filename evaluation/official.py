"""Finds the user's checkout of the official evaluator, and builds the command that runs it."""

import os
from importlib.util import find_spec
from pathlib import Path

from evaluation.guard import guarded_environment, prepend
from evaluation.processes import module_command
from planner.errors import InputError

EVALUATOR = "leaderboard/leaderboard_evaluator.py"
# For each variable: the folder under it that Python must search, a file there, and what it is.
ROOTS = {
    "LEADERBOARD_ROOT": ("", EVALUATOR, "a clone of carla-simulator/leaderboard"),
    "SCENARIO_RUNNER_ROOT": ("", "srunner/scenarios", "a clone of carla-simulator/scenario_runner"),
    "CARLA_ROOT": (
        "PythonAPI/carla",
        "agents/navigation",
        "CARLA's folder or a clone of its source",
    ),
}


def client_environment() -> dict[str, str]:
    """For a process that drives: the guard, and whichever official packages the user has."""
    environment = guarded_environment()
    for variable, (folder, _, _) in ROOTS.items():
        if root := os.environ.get(variable):
            prepend(environment, "PYTHONPATH", Path(root, folder).resolve())
    return environment


def check_installation() -> None:
    for variable, (folder, landmark, meaning) in ROOTS.items():
        root = os.environ.get(variable)
        if not root:
            raise InputError(f"{variable} is not set. Point it at {meaning}.")
        if not Path(root, folder, landmark).exists():
            raise InputError(
                f"{variable} should be {meaning}, but {root} has no {Path(folder, landmark)}."
            )
    if not (find_spec("py_trees") and find_spec("pkg_resources")):
        raise InputError(
            "The official evaluator's packages are missing. Install carla-pilot with its "
            "`leaderboard` extra, as in: pip install '.[leaderboard]'"
        )


def evaluator_script() -> Path:
    return Path(os.environ["LEADERBOARD_ROOT"], EVALUATOR).resolve()


def evaluator_command(*arguments: object, server_is_running: bool = True) -> list[str]:
    """Only Bench2Drive's evaluator can start a server that is not running."""
    server = "running" if server_is_running else "absent"
    return module_command("evaluation.launcher", server, evaluator_script(), *arguments)
