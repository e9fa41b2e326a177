"""Servers that are launched, hang or fail; runs that are killed, sharded and resumed."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from support import RECKLESS, carla_pilot, drive, environment, is_gone, records_in, wait_for

from leaderboard_configs import WEIGHTS
from pilot_core.errors import InputError
from pilot_core.route_files import Route, write_routes
from pilot_eval.runs.job import Address
from pilot_eval.runs.processes import free_port, module_command
from pilot_eval.runs.servers import Server

# It stands in for CARLA: like the real script, it stays alive as the parent of the server.
STAND_IN = f"""#!/bin/bash
echo "$@" >> "$(dirname "$0")/starts"
{shlex.quote(sys.executable)} -m carla_pilot sim --port="${{3#*=}}"
exit $?
"""


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    path = tmp_path_factory.mktemp("routes") / "a + b.xml"
    write_routes(
        path, [Route(name, "TownPilot", [(215, -280, 0), (215, -300, 0)]) for name in "abc"]
    )
    return ("--routes", path, "--agent", RECKLESS)


@pytest.fixture
def carla_root(tmp_path):
    (tmp_path / "carla 9").mkdir()
    (tmp_path / "carla 9/CarlaUE4.sh").write_text(STAND_IN)
    (tmp_path / "carla 9/CarlaUE4.sh").chmod(0o755)
    return tmp_path / "carla 9"


def start(*arguments, **variables):
    command = module_command("carla_pilot", "eval", *arguments)
    return psutil.Popen(command, env=environment() | variables, stdout=subprocess.DEVNULL)


def server_of(command):
    return next(child for child in command.children(recursive=True) if "sim" in child.cmdline())


def test_each_worker_launches_one_carla_with_its_own_ports_and_gpu(routes, carla_root, tmp_path):
    options = ("--server=carla", "--workers=2", "--gpu=3", "--gpu=5")
    records = drive("eval", tmp_path / "run", *routes, *options, CARLA_ROOT=str(carla_root))
    assert [record["scores"]["score_route"] for record in records] == [100] * 3
    first, second = sorted(
        (line.split() for line in (carla_root / "starts").read_text().splitlines()),
        key=lambda f: f[3],
    )
    assert (first[0], first[3], second[3]) == (
        "-RenderOffScreen",
        "-graphicsadapter=3",
        "-graphicsadapter=5",
    )
    assert first[2] != second[2]
    assert json.loads((tmp_path / "run/run.json").read_text())["server"] == "carla"


def test_a_carla_that_does_not_start_shows_its_log(routes, carla_root, tmp_path):
    (carla_root / "CarlaUE4.sh").write_text("#!/bin/sh\necho No Vulkan device; exit 7\n")
    done = carla_pilot(
        "eval", *routes, "--server=carla", "--out", tmp_path / "run", CARLA_ROOT=str(carla_root)
    )
    assert done.returncode == 2
    assert "ended with status 7" in done.stderr
    assert done.stderr.endswith("No Vulkan device\n")


def test_after_sigkill_nothing_runs_on_and_the_same_command_finishes(routes, carla_root, tmp_path):
    options, out = (*routes, "--server=carla"), tmp_path / "run"
    command = start(*options, "--out", out, CARLA_ROOT=str(carla_root))
    try:
        wait_for((out / "routes/0001").exists)
        server = server_of(command)
    finally:
        command.kill()
        command.wait()
    wait_for(lambda: is_gone(server), timeout_s=5)
    first = records_in(out / "results.json")[0]
    records = drive("eval", out, *options, CARLA_ROOT=str(carla_root))
    assert [record["route_id"] for record in records] == [f"RouteScenario_{n}_rep0" for n in "abc"]
    assert records[0] == first


def test_a_hung_server_costs_one_attempt(tmp_path):
    command = start("--agent=expert", "--routes-subset=0", "--timeout=20", "--out", tmp_path)
    try:
        wait_for((tmp_path / "routes/0000/progress").exists)
        os.kill(server_of(command).pid, signal.SIGSTOP)
        assert command.wait(200) == 0
    finally:
        if command.poll() is None:
            command.kill()
    assert records_in(tmp_path / "results.json")[0]["scores"]["score_route"] == 100
    assert (tmp_path / "crashes.log").read_text().count("evaluator.log") == 1


def test_an_evaluator_that_always_dies_is_tried_three_times_and_still_counts(routes, tmp_path):
    done = carla_pilot(
        "eval", *routes, "--routes-subset=a", "--agent-config=die", "--out", tmp_path
    )
    assert (done.returncode, done.stdout.count("Trying again")) == (1, 2)
    figures = json.loads(carla_pilot("score", tmp_path, "--json").stdout)
    assert (figures["routes"], figures["crashed"]) == (1, ["RouteScenario_a_rep0"])


def test_shards_share_a_folder_or_are_joined_by_score(routes, tmp_path):
    together = [start(*routes, f"--shard={n}/2", "--out", tmp_path / "both") for n in range(2)]
    assert [command.wait(200) for command in together] == [0, 0]
    assert json.loads((tmp_path / "both/results.json").read_text())["entry_status"] == "Finished"
    done = carla_pilot("eval", *routes, "--shard=1/2", "--out", tmp_path / "one")
    assert "[1/1] Route b" in done.stdout
    alone = json.loads(carla_pilot("score", tmp_path / "one", "--json").stdout)
    assert (alone["routes"], alone["missing"], alone["server"]) == (3, 2, "embedded")


def test_with_no_out_the_same_command_finishes_a_run_and_then_starts_another(routes, tmp_path):
    options = ("eval", *routes, "--routes-subset=a,b")
    assert carla_pilot(*options, cwd=tmp_path).returncode == 0
    (run,) = (tmp_path / "runs").iterdir()
    (run / "routes/0001/outcome.json").unlink()
    for runs, routes_driven in ((1, 1), (2, 2)):
        done = carla_pilot(*options, cwd=tmp_path)
        assert done.stdout.count("Driving route") == routes_driven
        assert len(list((tmp_path / "runs").iterdir())) == runs


def test_weights_that_are_replaced_in_mid_run_do_not_reach_it(routes, tmp_path):
    weights = shutil.copyfile(WEIGHTS["blind"], tmp_path / "weights.safetensors")
    command = start(
        *routes[:2], "--routes-subset=a,b", "--weights", weights, "--out", tmp_path / "run"
    )
    wait_for((tmp_path / "run/routes/0000/agent.json").exists)
    weights.write_text("the next epoch")
    assert command.wait(200) == 0


def test_a_users_server_that_has_gone_ends_the_run():
    run = SimpleNamespace(server=Address("127.0.0.1", free_port()))
    with pytest.raises(InputError, match="no longer answers"):
        list(Server(run).start(None))
