"""Helpers for tests that run the real commands."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from pilot_eval.runs.processes import child, module_command
from pilot_eval.runs.servers import LISTENING

SHARED = Path(__file__).parents[2] / "shared"
EXAMPLES = Path(__file__).parents[1] / "examples"
RECKLESS = Path(__file__).with_name("reckless_agent.py")
DATASET_OPTIONS = ("--routes-subset=0", "--label=depth", "--label=semantics")
OFFICIAL_ROOTS = ("LEADERBOARD_ROOT", "SCENARIO_RUNNER_ROOT", "CARLA_ROOT")
UNSET = (*OFFICIAL_ROOTS, "BENCH2DRIVE_ROOT")


def environment(official=False):
    """By default, that of a user who has no official checkouts."""
    return {k: v for k, v in os.environ.items() if official or k not in UNSET}


def carla_pilot(*arguments, official=False, cwd=None, timeout_s=400, **variables):
    command = module_command("carla_pilot", *arguments)
    return subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=timeout_s,
        env=environment(official) | variables,
        cwd=cwd,
    )


def records_in(results_file):
    return json.loads(results_file.read_text())["_checkpoint"]["records"]


def drive(command, out, *arguments, **options):
    done = carla_pilot(command, "--out", out, *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return records_in(out / "results.json")


def faults(record):
    """The count of each infraction but minimum speed."""
    found = record["infractions"].items()
    return {key: len(v) for key, v in found if v and key != "min_speed_infractions"}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition, timeout_s=90):
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.05)
    return value


@contextmanager
def running_server(folder, *options):
    log = folder / "sim.log"
    with child(module_command("carla_pilot", "sim", "--port=0", *options), log, environment()):
        yield int(wait_for(lambda: LISTENING.search(log.read_text()))[1])
