"""Checks all that can be checked before the first route is driven."""

import fnmatch

from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval import diagnosis
from pilot_eval.builtin.scenarios import check_scenarios, trigger_index
from pilot_eval.builtin.tracing import trace
from pilot_eval.builtin.weather import weather_at
from pilot_eval.runs.job import Address, Run
from pilot_eval.scoring.rules import Rules
from pilot_sim.releases import release_of
from pilot_sim.towns import Towns
from pilot_sim.world.catalogue import BLUEPRINTS
from pilot_sim.world.town import Town


def check_run(run: Run) -> None:
    if run.agent_file.suffix != ".py" or not run.agent_file.is_file():
        raise InputError(
            f"--agent must be learned, blind, expert or a Python file, not {run.agent_file}."
        )
    diagnosis.guard()
    for route in run.routes:
        weather_at(route, 0.0)
        if run.evaluator == "builtin":
            check_scenarios(route)
        elif run.rules == Rules.BENCH2DRIVE and not route.scenarios:
            raise InputError(f"Route {route.id}: Bench2Drive's evaluator needs a <scenario>.")
    if isinstance(run.server, Address):
        if run.workers > 1:
            raise InputError("One running server drives one route at a time. Drop --workers.")
        diagnosis.running_server(run.server, run.host, [route.town for route in run.routes])
    elif run.server == "carla":
        diagnosis.carla_script(run.host)
    else:
        release_of(run.host.client_version)
        _check_towns(run, Towns(run.maps))


def _check_towns(run: Run, towns: Towns) -> None:
    files = {route.town: towns.file(route.town) for route in run.routes}
    mine = [job.route for job in run.jobs() if job.repetition == 0]
    for name in dict.fromkeys(route.town for route in mine):
        town = Town(files[name])
        for route in mine:
            if route.town == name and run.evaluator == "builtin":
                _check_builtin_route(town, route)


def _check_builtin_route(town: Town, route: Route) -> None:
    traced = trace(town.map, route)
    for scenario in route.scenarios:
        trigger_index(route, traced, scenario)
        if not fnmatch.filter(BLUEPRINTS, model := scenario.value("blocker_model", "*")):
            raise InputError(f"Route {route.id}: the embedded server has no blueprint {model}.")
