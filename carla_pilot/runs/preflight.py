"""Checks all that can be checked before the first route is driven."""

import fnmatch

from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval import diagnosis
from pilot_eval.builtin.route_checks import checked_trace
from pilot_eval.builtin.scenarios import SCENARIOS, check_scenarios
from pilot_eval.builtin.sensors import MOUNT_RADIUS_M, InvalidSensorsError, Spec, validate
from pilot_eval.builtin.weather import weather_at
from pilot_eval.official import checkout
from pilot_eval.official.held_out import has_held_out_routes, refuse_held_out
from pilot_eval.runs.job import Address, Run
from pilot_eval.scoring.rules import Rules
from pilot_sim.errors import SimulatorError
from pilot_sim.releases import release_of
from pilot_sim.towns import Towns
from pilot_sim.world.catalogue import BLUEPRINTS
from pilot_sim.world.sensor_catalogue import LARGEST_SIDE_PX
from pilot_sim.world.town import Town

BENCH2DRIVE_RADIUS_M = 100.0  # its evaluator lets a camera film the car from above


def check_run(run: Run, refuses_held_out: bool) -> None:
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
            raise route.refusal("Bench2Drive's evaluator needs a <scenario>")
    if isinstance(run.server, Address):
        if run.workers > 1:
            raise InputError("One running server drives one route at a time. Drop --workers.")
        diagnosis.running_server(run.server, run.host, [route.town for route in run.routes])
    elif run.server == "carla":
        diagnosis.carla_script(run.host)
    else:
        release_of(run.host.client_version)
    _check_routes(run, refuses_held_out)


def check_sensors(run: Run, specs: list[Spec]) -> None:
    """For our own agents, whose sensors are known before they are started."""
    if not run.rule_changes:  # a fork may allow more
        _check_track(specs, run.rules)
    check_picture_sizes(run, specs)


def check_rig(specs: list[Spec]) -> None:
    """For episodes, which follow Bench2Drive's rules."""
    _check_track(specs, Rules.BENCH2DRIVE)
    _check_sides(specs)


def _check_track(specs: list[Spec], rules: Rules) -> None:
    try:
        validate(
            specs, radius_m=BENCH2DRIVE_RADIUS_M if rules == Rules.BENCH2DRIVE else MOUNT_RADIUS_M
        )
    except InvalidSensorsError as error:
        raise InputError(f"The rig is not allowed: {error}.") from error


def check_picture_sizes(run: Run, specs: object) -> None:
    """Someone's agent may have given anything at all for `specs`."""
    listed = specs if run.server == "embedded" and isinstance(specs, list) else []
    _check_sides([spec for spec in listed if isinstance(spec, dict)])


def _check_sides(specs: list[Spec]) -> None:
    for spec in specs:
        sides_px = [str(spec.get(side)) for side in ("width", "height")]
        if any(side.isdecimal() and int(side) > LARGEST_SIDE_PX for side in sides_px):
            raise InputError(
                f"The camera {spec.get('id')} is {' by '.join(sides_px)} pixels, and the embedded "
                f"server's limit is {LARGEST_SIDE_PX} a side."
            )


def _check_routes(run: Run, refuses_held_out: bool) -> None:
    """Each shard checks only its own."""
    towns = Towns(run.maps)
    kinds = SCENARIOS.keys() if run.evaluator == "builtin" else checkout.scenario_types()
    mine = [job.route for job in run.jobs() if job.repetition == 0]
    for name in dict.fromkeys(route.town for route in mine):
        try:
            town = Town(towns.file(name)).map
        except SimulatorError:
            # A real server may have a town that we lack. Its skips are still counted.
            if run.server == "embedded" or (refuses_held_out and has_held_out_routes(name)):
                raise
            continue
        for route in (route for route in mine if route.town == name):
            traced = checked_trace(town, route, kinds)
            if refuses_held_out:
                refuse_held_out(route, traced)
            if run.server == "embedded" and run.evaluator == "builtin":
                _check_blueprints(route)


def _check_blueprints(route: Route) -> None:
    for scenario in route.scenarios:
        if not fnmatch.filter(BLUEPRINTS, model := scenario.value("blocker_model", "*")):
            line = scenario.lines.get("blocker_model")
            raise route.refusal(f"the embedded server has no blueprint {model}", line)
