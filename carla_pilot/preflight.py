"""Checks all that can be checked before the first route is driven."""

import fnmatch
import socket
from pathlib import Path
from xml.etree import ElementTree

import carla

from evaluation import bench2drive, official
from evaluation.builtin.scenarios import check_scenarios, trigger_index
from evaluation.builtin.tracing import trace
from evaluation.builtin.weather import weather_at
from evaluation.job import Run
from planner.errors import InputError
from simulator.towns import find_towns, town_file
from simulator.world.catalogue import BLUEPRINTS
from simulator.world.town import Town

CONNECT_TIMEOUT_S = 10.0


def parse_server(text: str) -> tuple[str, int] | None:
    if text == "embedded":
        return None
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise InputError(f"--server must be embedded or HOST:PORT, not {text!r}.")
    return host, int(port)


def check_run(run: Run, workers: int) -> None:
    if run.agent_file.suffix != ".py" or not run.agent_file.is_file():
        raise InputError(f"--agent must be learned, expert or a Python file, not {run.agent_file}.")
    if run.evaluator == "leaderboard":
        _check_official(run)
    for route in run.routes:
        weather_at(route, 0.0)
        if run.evaluator == "builtin":
            check_scenarios(route)
    if run.server:
        _check_running_server(run, *run.server, workers)
    else:
        _check_towns(run, find_towns(run.maps))


def _check_official(run: Run) -> None:
    official.check_installation()
    is_bench2drive = bench2drive.is_evaluator(official.evaluator_script())
    chosen = {route.id for route in run.routes}
    for element in ElementTree.parse(run.routes_file).iter("route"):
        route_id = element.attrib["id"]
        weathers = element.find("weathers")
        needs = {
            "a whole number as id": route_id.isdecimal(),
            "<scenarios>, even empty": element.find("scenarios") is not None,
            "a <weather> in <weathers>": weathers is None or len(weathers) > 0,
            "a <scenario>": not is_bench2drive or element.find("scenarios/scenario") is not None,
        }
        for need, met in needs.items():
            if route_id in chosen and not met:
                raise InputError(f"Route {route_id}: the official evaluator needs {need}.")


def _check_towns(run: Run, towns: dict[str, Path]) -> None:
    files = {route.town: town_file(towns, route.town) for route in run.routes}
    for name, path in files.items():
        town = Town(path).map
        for route in run.routes:
            if route.town == name and run.evaluator == "builtin":
                traced = trace(town, route)
                for scenario in route.scenarios:
                    trigger_index(route, traced, scenario)
                    if not fnmatch.filter(
                        BLUEPRINTS, model := scenario.value("blocker_model", "*")
                    ):
                        raise InputError(
                            f"Route {route.id}: the embedded server has no blueprint {model}."
                        )


def _check_running_server(run: Run, host: str, port: int, workers: int) -> None:
    if workers > 1:
        raise InputError("One running server can drive only one route at a time. Drop --workers.")
    try:
        socket.create_connection((host, port), CONNECT_TIMEOUT_S).close()
        client = carla.Client(host, port, 1)
        client.set_timeout(CONNECT_TIMEOUT_S)
        towns = {name.rpartition("/")[2] for name in client.get_available_maps()}
    except (OSError, RuntimeError) as error:
        raise InputError(f"No CARLA server answers at {host}:{port}: {error}") from error
    if missing := sorted({route.town for route in run.routes} - towns):
        raise InputError(
            f"Unknown town {missing[0]!r}. {host}:{port} has {', '.join(sorted(towns))}."
        )
