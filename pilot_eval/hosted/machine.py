"""Changes how an evaluator treats the machine, and none of its rules.

Left alone, Bench2Drive's starts a CARLA of its own and sleeps for it, reads a file relative to the
working folder, and after a crash kills every process whose command line names the same GPU.
Forks sleep for other times and kill in other ways. Some give every Traffic Manager the same port.
"""

from __future__ import annotations

import atexit
import os
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

SERVER_SCRIPT = "CarlaUE4.sh"
WATCHDOG_NAP_S = 0.05  # the longest that stopping one waits; shorter naps wake its thread more


def disarm(evaluator: ModuleType, may_start_server: bool) -> None:
    """The evaluator's own file can run no command, except perhaps the one that starts CARLA."""

    def popen(command: object, *arguments: Any, **options: Any) -> Any:
        is_server = SERVER_SCRIPT in str(command) and "kill" not in str(command)
        if is_server and may_start_server:
            options["env"] = _for_server(options.get("env") or os.environ)
            return subprocess.Popen(command, *arguments, **options)  # type: ignore[call-overload]
        return SimpleNamespace(pid=None, returncode=None, wait=_returning(0), poll=_returning(None))

    def at_exit(function: Any, *arguments: Any, **options: Any) -> None:
        if None not in arguments[:1]:  # the id of a process that was never started
            atexit.register(function, *arguments, **options)

    replace_for(
        evaluator,
        subprocess,
        Popen=popen,
        run=_returning(subprocess.CompletedProcess("", 0, "", "")),
        call=_returning(0),
        check_call=_returning(0),
        check_output=_returning(b""),
    )
    replace_for(evaluator, os, system=_returning(0))
    replace_for(evaluator, atexit, register=at_exit)


def _for_server(environment: Mapping[str, str]) -> dict[str, str]:
    """Unreal would inherit the whole guard, and needs only the part that lies beside it."""
    preloaded = environment.get("LD_PRELOAD", "").replace("_client_guard.", "_server_guard.")
    return {**environment, "LD_PRELOAD": preloaded}


def use_running_server(evaluator: ModuleType) -> None:
    """The evaluator's own file sleeps only while it waits for a server."""
    replace_for(evaluator, time, sleep=_returning(None))
    if hasattr(evaluator, "find_free_port"):
        vars(evaluator)["find_free_port"] = lambda port: port


def keep_traffic_manager_port(evaluator: ModuleType, port: int) -> None:
    """carla_garage's takes the first free port from 2000, which two workers would both find."""
    if hasattr(getattr(evaluator, "LeaderboardEvaluator", None), "find_free_port"):
        evaluator.LeaderboardEvaluator.find_free_port = _returning(port)


def end_scenario_thread(evaluator: ModuleType) -> None:
    """carla_garage's leaves it running when the agent crashes, so the process would never end."""
    run_scenario = evaluator.ScenarioManager.run_scenario

    def run_and_end(manager: Any) -> None:
        try:
            run_scenario(manager)
        finally:
            manager._running = False

    evaluator.ScenarioManager.run_scenario = run_and_end


def shorten_watchdog_naps(evaluator: ModuleType) -> None:
    """Stopping one waits for its nap, of a second. A route stops three. Time limits stay."""
    watchdog_class = getattr(evaluator, "Watchdog", None)
    if not watchdog_class:
        return
    start = watchdog_class.start

    def start_with_short_naps(watchdog: Any) -> None:
        watchdog._interval = WATCHDOG_NAP_S
        start(watchdog)

    watchdog_class.start = start_with_short_naps


def find_weather_names(evaluator: ModuleType, checkout: Path) -> None:
    """Bench2Drive's `weather.xml` only gives a route's weather a number, for its record."""
    weather_id = getattr(evaluator, "get_weather_id", None)
    if not weather_id:
        return

    def weather_id_from_checkout(weather: object) -> Any:
        before = Path.cwd()
        os.chdir(checkout)
        try:
            return weather_id(weather)
        except FileNotFoundError:
            return None  # as for a weather that the file does not list
        finally:
            os.chdir(before)

    vars(evaluator)["get_weather_id"] = weather_id_from_checkout


def _returning(value: object) -> Any:
    return lambda *arguments, **options: value


def replace_for(evaluator: ModuleType, module: ModuleType, **functions: object) -> None:
    """For the evaluator's file alone, whether it imported the module or the function."""
    names = vars(evaluator)
    for name, value in list(names.items()):
        if value is module:
            names[name] = SimpleNamespace(**{**vars(module), **functions})
        for function, replacement in functions.items():
            if value is getattr(module, function):
                names[name] = replacement
