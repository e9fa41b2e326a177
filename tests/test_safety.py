"""Bad input is refused before any driving; nothing leaves loopback or outlives the command."""

import os
import signal
import subprocess

import psutil
import pytest
from support import carla_pilot, environment, is_gone, records_in, wait_for

from leaderboard_configs import SHIPPED_WEIGHTS, SMOKE_ROUTES
from pilot_eval.guard import require_guard
from pilot_eval.runs.processes import free_port, module_command

ROUTES = SMOKE_ROUTES.read_text()
BAD_INPUT = {
    "missing routes": (None, (), "Cannot read the routes file"),
    "malformed routes": (ROUTES[:500], (), "is not valid XML"),
    "unknown town": (ROUTES.replace("TownPilot", "Town99"), (), "Unknown town 'Town99'"),
    "unsupported scenario": (
        ROUTES.replace("ControlLoss", "RedLightWithoutLeadVehicle"),
        (),
        "--evaluator leaderboard",
    ),
    "trigger across the route": (ROUTES.replace('yaw="90"', 'yaw="0"'), (), "does not face along"),
    "damaged weights": (ROUTES, ("--weights", "cut.safetensors"), "is damaged"),
    "damaged town": (ROUTES, ("--maps", "."), "is not readable OpenDRIVE"),
    "no official evaluator": (
        ROUTES,
        ("--evaluator", "leaderboard"),
        "LEADERBOARD_ROOT is not set",
    ),
    "no server": (ROUTES, ("--server", f"127.0.0.1:{free_port()}"), "No CARLA server answers"),
}


@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_gets_one_line(tmp_path, case):
    routes, options, message = BAD_INPUT[case]
    if routes:
        (tmp_path / "routes.xml").write_text(routes)
    (tmp_path / "cut.safetensors").write_bytes(SHIPPED_WEIGHTS.read_bytes()[:100_000])
    (tmp_path / "TownPilot.xodr").write_text("<OpenDRIVE>")
    done = carla_pilot("eval", "--routes", "routes.xml", "--out", "run", *options, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert message in line
    assert (done.returncode, done.stdout) == (2, "")
    assert not (tmp_path / "run").exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    done = carla_pilot("eval", "--agent", "expert", "--out", tmp_path)
    assert (done.returncode, (tmp_path / "results.json").read_text()) == (2, "mine")
    assert "is not empty and holds no run" in done.stderr


def test_no_traffic_manager_without_the_guard():
    with pytest.raises(RuntimeError, match="without the guard"):
        require_guard()


@pytest.fixture
def driving(tmp_path):
    """A command in mid-route, with its server and its runner."""
    command = module_command(
        "carla_pilot", "eval", "--agent=expert", "--routes-subset=0", "--out", tmp_path
    )
    process = psutil.Popen(
        command,
        env=environment(),
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_for((tmp_path / "routes/0000/progress").exists)
        server, runner = sorted(
            process.children(recursive=True), key=lambda p: "sim" not in p.cmdline()
        )
        yield process, server, runner
    finally:
        if process.poll() is None:
            process.kill()
        process.wait()


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda n: n.name
)
def test_sockets_stay_on_loopback_and_children_end_with_the_command(driving, number):
    command, server, runner = driving
    sockets = [*server.net_connections(), *runner.net_connections()]
    assert sum(s.status == psutil.CONN_LISTEN for s in sockets) == 3  # one is the Traffic Manager's
    assert {end.ip for s in sockets for end in (s.laddr, s.raddr) if end} == {"127.0.0.1"}
    os.killpg(command.pid, number)
    assert command.wait(30) != 0
    wait_for(lambda: is_gone(server) and is_gone(runner), timeout_s=5)


def test_a_server_that_dies_costs_one_attempt(driving, tmp_path):
    command, server, _ = driving
    server.kill()
    assert command.wait(200) == 0
    assert records_in(tmp_path / "results.json")[0]["scores"]["score_route"] == 100
