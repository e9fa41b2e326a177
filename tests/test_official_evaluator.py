"""Runs only where the official checkouts are. docs/leaderboard.md says how to get them."""

import json
import os

import psutil
import pytest
from support import (
    OFFICIAL_ROOTS,
    RECKLESS,
    carla_pilot,
    drive,
    faults,
    records_in,
    running_server,
    wait_for,
)

from leaderboard_configs import EXPERT_ENTRY, PILOT_ENTRY
from pilot_core.route_files import Route, write_routes
from pilot_eval.runs.processes import free_port, module_command

pytestmark = pytest.mark.skipif(
    not all(map(os.environ.get, OFFICIAL_ROOTS)), reason=f"needs {', '.join(OFFICIAL_ROOTS)}"
)


@pytest.mark.parametrize("entry", [PILOT_ENTRY, EXPERT_ENTRY], ids=lambda path: path.stem)
def test_an_entry_file_drives_against_a_separate_server(tmp_path, short_route, entry):
    with running_server(tmp_path) as port:
        flags = ("--host", "127.0.0.1", "--port", port, "--traffic-manager-port", free_port())
        files = ("--routes", short_route, "--agent", entry, "--checkpoint", tmp_path / "out.json")
        done = carla_pilot(
            "leaderboard", *flags, *files, "--track", "SENSORS", official=True, cwd=tmp_path
        )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    assert json.loads((tmp_path / "out.json").read_text())["entry_status"] == "Finished"
    assert records_in(tmp_path / "out.json")[0]["scores"]["score_route"] == 100


def test_a_server_that_dies_is_not_taken_for_a_result(tmp_path, short_route):
    options = (
        "--agent=expert",
        "--evaluator=leaderboard",
        "--routes",
        short_route,
        "--out",
        tmp_path,
    )
    log = tmp_path / "routes/0000/evaluator.log"
    command = psutil.Popen(module_command("carla_pilot", "eval", *options))
    try:
        wait_for(lambda: log.exists() and b"Game time" in log.read_bytes())
        next(child for child in command.children() if "sim" in child.cmdline()).kill()
        assert command.wait(200) == 0
    finally:
        if command.poll() is None:
            command.kill()
    assert records_in(tmp_path / "results.json")[0]["scores"]["score_route"] == 100


def test_both_evaluators_run_a_third_partys_agent_and_see_it_run_a_light_and_a_sign(tmp_path):
    routes = [
        Route("0", "TownPilot", [(215, -229, 0), (215, -275, 0)]),
        Route("1", "TownPilot", [(188, -375, 0), (235, -375, 0)]),
    ]
    write_routes(tmp_path / "routes.xml", routes)
    for evaluator in ("builtin", "leaderboard"):
        options = (
            "--routes",
            tmp_path / "routes.xml",
            "--agent",
            RECKLESS,
            "--evaluator",
            evaluator,
        )
        light, sign = drive("eval", tmp_path / evaluator, *options, "--workers", 2, official=True)
        assert (faults(light).get("red_light"), faults(sign).get("stop_infraction")) == (1, 1)


def test_town13_is_scored_by_the_rules_of_2_0_and_normalised(tmp_path, short_route):
    options = ("--benchmark=town13", "--routes", short_route, "--agent=expert", "--out", tmp_path)
    done = carla_pilot("eval", *options, official=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Rules: leaderboard 2.0." in done.stdout
    assert "Normalised driving score" in done.stdout
