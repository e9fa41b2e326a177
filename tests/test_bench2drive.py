"""The launcher, with a stand-in that treats the machine as Bench2Drive's evaluator does."""

import json
import subprocess

import pytest

from evaluation.guard import guarded_environment
from evaluation.processes import module_command

STAND_IN = """
import atexit, os, subprocess, time

def find_free_port(port):
    return port + 1

def get_weather_id(weather):
    return open("leaderboard/data/weather.xml").read()

def main():
    server = subprocess.Popen("touch CarlaUE4.sh.started", shell=True)
    atexit.register(lambda pid, signal: server.wait(), server.pid, 9)
    if find_free_port(2000) == 2000:
        time.sleep(30)
    print(find_free_port(2000), get_weather_id(None))
    killer = subprocess.Popen("touch killed", shell=True)
    atexit.register(lambda pid, signal: killer.wait(), killer.pid, 9)
"""


@pytest.mark.parametrize(
    ("server", "port", "made"), [("running", 2000, []), ("absent", 2001, ["CarlaUE4.sh.started"])]
)
def test_it_starts_a_server_only_if_none_runs_and_never_kills(tmp_path, server, port, made):
    script, folder = tmp_path / "leaderboard/leaderboard/leaderboard_evaluator.py", tmp_path / "cwd"
    for path, text in ((script, STAND_IN), (tmp_path / "leaderboard/data/weather.xml", "rain")):
        path.parent.mkdir(parents=True)
        path.write_text(text)
    folder.mkdir()
    command = module_command(
        "evaluation.launcher", json.dumps({"server_is_running": server == "running"}), script
    )
    printed = subprocess.check_output(command, cwd=folder, env=guarded_environment(), timeout=25)
    assert (printed.split(), [path.name for path in folder.iterdir()]) == (
        [b"%d" % port, b"rain"],
        made,
    )
