"""The launcher, with a stand-in that treats the machine as Bench2Drive's evaluator does."""

import subprocess
from types import SimpleNamespace

import pytest

from pilot_eval.guard import guarded_environment
from pilot_eval.hosted import machine
from pilot_eval.official.checkout import evaluator_command
from pilot_eval.official.host import find_host

STAND_IN = """
import atexit, os, subprocess, time
from subprocess import run
from time import sleep

def find_free_port(port):
    return port + 1

def get_weather_id(weather):
    return open("leaderboard/data/weather.xml").read()

def main():
    server = subprocess.Popen("touch CarlaUE4.sh.started", shell=True)
    atexit.register(lambda pid, signal: server.wait(), server.pid, 9)
    if find_free_port(2000) == 2000:
        time.sleep(30)
        sleep(61.5)
    print(find_free_port(2000), get_weather_id(None), time.perf_counter() > 0)
    killer = subprocess.Popen("touch killed CarlaUE4.sh", shell=True)
    atexit.register(lambda pid, signal: killer.wait(), killer.pid, 9)
    os.system("touch killed")
    run(["touch", "killed"])
"""


@pytest.mark.parametrize(
    ("is_running", "weather", "port", "made"),
    [
        (True, "rain", 2000, []),
        (True, None, 2000, []),
        (False, "rain", 2001, ["CarlaUE4.sh.started"]),
    ],
)
def test_it_starts_a_server_only_if_none_runs_and_never_kills(
    tmp_path, is_running, weather, port, made
):
    script, folder = tmp_path / "leaderboard/leaderboard/leaderboard_evaluator.py", tmp_path / "cwd"
    for path in (script.parent, tmp_path / "leaderboard/data", folder):
        path.mkdir(parents=True)
    script.write_text(STAND_IN)
    if weather:
        (tmp_path / "leaderboard/data/weather.xml").write_text(weather)
    command = evaluator_command(find_host(), script, [], is_running)
    printed = subprocess.check_output(command, cwd=folder, env=guarded_environment(), timeout=25)
    assert printed.decode().split() == [str(port), str(weather), "True"]
    assert [path.name for path in folder.iterdir()] == made


def test_a_fork_keeps_to_its_port_and_ends_its_thread_after_a_crash():
    class Evaluator:
        def find_free_port(self):
            return 2000

    class Manager:
        def run_scenario(self):
            self._running = True
            raise RuntimeError("the agent crashed")

    fork, manager = (
        SimpleNamespace(LeaderboardEvaluator=Evaluator, ScenarioManager=Manager),
        Manager(),
    )
    machine.keep_traffic_manager_port(fork, 12344)
    machine.end_scenario_thread(fork)
    with pytest.raises(RuntimeError, match="the agent crashed"):
        manager.run_scenario()
    assert (Evaluator().find_free_port(), manager._running) == (12344, False)


def test_a_watchdog_naps_briefly_and_keeps_its_time_limit():
    class Watchdog:
        _timeout, _interval = 301.0, 1.0

        def start(self):
            self.started_with = self._timeout, self._interval

    machine.shorten_watchdog_naps(SimpleNamespace(Watchdog=Watchdog))
    watchdog = Watchdog()
    watchdog.start()
    assert watchdog.started_with == (301.0, 0.05)
