"""Describes a run, claims its folder, and drives its routes."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version

from carla_pilot.console import console
from carla_pilot.runs.progress import RunProgress
from carla_pilot.runs.request import Request
from carla_pilot.runs.results import RunResults, results_of
from pilot_core.files import sha256
from pilot_core.settings import Settings
from pilot_eval.official import checkout
from pilot_eval.runs.attempt import Outcome
from pilot_eval.runs.job import Job, Run
from pilot_eval.runs.processes import module_command
from pilot_eval.runs.run_folder import claim_folder
from pilot_eval.runs.supervisor import Hooks, Ledger, supervise
from pilot_eval.scoring.files import RUN_FILE
from pilot_eval.scoring.totals import changed_rules_note
from pilot_sim.towns import DEFAULT_TOWN, Towns


@dataclass(frozen=True)
class Driver:
    description: Mapping[str, object]
    agent_config: Callable[[Job], str]
    on_driven: Callable[[Job, Outcome], bool] = lambda job, outcome: True


def save_agent_settings(job: Job, settings: Settings) -> str:
    """Write one of our agents' configuration for a route, and return its `--agent-config`."""
    path = job.folder / "agent.json"
    path.write_text(settings.model_dump_json(indent=2), encoding="utf-8")
    return str(path)


def drive(run: Run, request: Request, driver: Driver) -> RunResults:
    description = {**_describe(run), **driver.description}
    if not request.out and (earlier := _unfinished(run, description)):
        console.print(f"Resuming {earlier.out}. To start again instead, give --out a new folder.")
        run = earlier
    jobs = run.jobs()
    if not all(route.xml for route in run.routes):
        console.print("These routes are in the 1.0 format, which holds no scenarios.")
    if run.rule_changes:
        console.print(changed_rules_note(run.rules.value, run.rule_changes))
    parts = [job.index for job in jobs]
    with claim_folder(run.out, description, parts) as claim:
        ledger = Ledger(run, description, claim)
        ledger.publish()
        progress = RunProgress(
            jobs, {j.index: ledger.outcomes[j.index] for j in jobs if ledger.is_done(j)}
        )
        if not request.slurm:
            watchers = progress.update, progress.retry, progress.finish
            hooks = Hooks(_embedded_command, driver.agent_config, driver.on_driven, *watchers)
            with progress:
                supervise(run, ledger, hooks)
    if request.slurm:
        from carla_pilot.runs.slurm import drive_on_slurm

        with claim_folder(run.out, description, ()) as claim:
            drive_on_slurm(run, request, Ledger(run, description, claim), progress)
    return results_of(run, progress.outcomes, str(description["agent"]))


def _unfinished(run: Run, description: Mapping[str, object]) -> Run | None:
    """The latest start of this same run among the default folders, if it has routes left."""
    for path in sorted(run.out.parent.glob(f"*/{RUN_FILE}"), reverse=True):
        with suppress(ValueError):
            if json.loads(path.read_bytes()) == json.loads(json.dumps(description)):
                earlier = replace(run, out=path.parent)
                return None if all(j.outcome_file.exists() for j in earlier.jobs()) else earlier
    return None


def _describe(run: Run) -> dict[str, object]:
    used = sorted({route.town for route in run.routes}) if run.server == "embedded" else []
    return {
        "carla_pilot": version("carla-pilot"),
        "carla_client": run.host.client_version,
        "server": str(run.server),
        "evaluator": run.evaluator,
        "evaluator_sha256": checkout.fingerprint() if run.evaluator == "leaderboard" else None,
        "benchmark": run.benchmark,
        "rules": run.rules.value,
        "routes_sha256": sha256(run.routes_file),
        "route_ids": [route.id for route in run.routes],
        "towns_sha256": {name: sha256(Towns(run.maps).file(name)) for name in used},
        "repetitions": run.repetitions,
        "seed": run.seed,
    } | _departures(run)


def _departures(run: Run) -> dict[str, object]:
    """What is said only of a run that leaves the defaults."""
    script = run.evaluator_file
    is_usual = not script or script == checkout.leaderboard_file(checkout.EVALUATOR)
    departures = {
        "agent_python": None if run.host.is_ours else run.host.python_version,
        "evaluator_file": None if is_usual or not script else script.name,
        "rule_changes": run.rule_changes,
    }
    return {key: value for key, value in departures.items() if value}


def _embedded_command(run: Run, job: Job) -> list[str]:
    maps = [f"--maps={folder}" for folder in run.maps]
    # An official evaluator builds a Traffic Manager's map for the town that it finds, and again
    # for the one that it loads, so it should find a small one.
    town = job.route.town if run.evaluator == "builtin" else DEFAULT_TOWN
    # Each drive gets a look of its own, so that a dataset has as many as it has routes.
    options = ("--port=0", f"--town={town}", f"--seed={job.own_seed}")
    client = f"--client={run.host.client_version}"
    return module_command("carla_pilot", "sim", *options, client, *maps)
