"""Changes how Bench2Drive's evaluator treats the machine, and none of its rules.

Left alone, it starts a CARLA of its own and sleeps for 30 s, reads a file relative to the working
folder, and after a crash kills every process whose command line names the same GPU.
"""

import os
import subprocess
import time
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

SERVER_SCRIPT = "CarlaUE4.sh"
START_UP_SLEEP_S = 30


def is_evaluator(script: Path) -> bool:
    return SERVER_SCRIPT.encode() in script.read_bytes()


def adapt(evaluator: ModuleType, script: Path, server_is_running: bool) -> None:
    names, weather_id = vars(evaluator), evaluator.get_weather_id

    def weather_id_from_checkout(weather: object) -> Any:
        before = Path.cwd()
        os.chdir(script.parents[2])
        try:
            return weather_id(weather)
        finally:
            os.chdir(before)

    def start(command: str, **options: Any) -> Any:
        if SERVER_SCRIPT in command and not server_is_running:
            return subprocess.Popen(command, **options)
        return SimpleNamespace(pid=None, returncode=None)

    def at_exit(kill: Any, process_id: int | None, signal: int) -> None:
        if process_id is not None:
            register(kill, process_id, signal)

    register = evaluator.atexit.register
    names["get_weather_id"] = weather_id_from_checkout
    names["subprocess"] = SimpleNamespace(Popen=start)
    names["atexit"] = SimpleNamespace(register=at_exit)
    if server_is_running:
        names["find_free_port"] = lambda port: port
        names["time"] = SimpleNamespace(
            time=time.time, sleep=lambda s: time.sleep(0 if s == START_UP_SLEEP_S else s)
        )
