"""What `eval` and `collect` share: describe a run, drive it, show its progress and its scores."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import typer

from carla_pilot.cli.score_display import console, print_totals
from carla_pilot.runs.progress import RunProgress, print_routes
from carla_pilot.runs.request import Request
from pilot_core.errors import InputError
from pilot_core.files import write_whole
from pilot_core.settings import Settings
from pilot_eval.official import checkout
from pilot_eval.runs.attempt import Outcome
from pilot_eval.runs.job import Job, Run
from pilot_eval.runs.processes import module_command
from pilot_eval.runs.run_folder import claim_folder
from pilot_eval.runs.supervisor import Hooks, Ledger, supervise
from pilot_eval.scoring import results
from pilot_eval.scoring.files import RESULTS_FILE, RUN_FILE, read_results
from pilot_eval.scoring.joining import join
from pilot_eval.scoring.totals import changed_rules_note, total
from pilot_sim.towns import DEFAULT_TOWN, Towns


@dataclass(frozen=True)
class Driver:
    description: Mapping[str, object]
    agent_config: Callable[[Job], str]
    on_driven: Callable[[Job, Outcome], bool] = lambda job, outcome: True


def sha256(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(2**20):
                digest.update(chunk)
    return digest.hexdigest()


def save_agent_settings(job: Job, settings: Settings) -> str:
    """Write one of our agents' configuration for a route, and return its `--agent-config`."""
    path = job.folder / "agent.json"
    path.write_text(settings.model_dump_json(indent=2), encoding="utf-8")
    return str(path)


def kept_weights(job: Job, weights: Path, digest: str) -> Path:
    """A run drives with a copy of its own, since a training may replace the file meanwhile."""
    kept = job.folder.parents[1] / "driven.safetensors"
    if not kept.exists():
        content = weights.read_bytes()
        if hashlib.sha256(content).hexdigest() != digest:
            raise InputError(f"{weights} changed while the run was starting.")
        write_whole(kept, content)
    return kept


def drive(run: Run, request: Request, driver: Driver) -> None:
    """Exits with 1 if a route ended in a crash, not a result."""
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
    _conclude(run, progress.outcomes, f"{description['agent']} agent, {run.evaluator} evaluator")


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


def _conclude(run: Run, outcomes: dict[int, Outcome], title: str) -> None:
    jobs = run.jobs()
    print_routes([(job, outcomes[job.index]) for job in jobs if job.index in outcomes], title)
    if run.shard[1] == 1:
        files, metric_files = read_results([run.out / RESULTS_FILE])
        print_totals(total(join(files), metric_files))
    else:
        console.print(f"That is one shard, on the {run.server} server. `score` joins the shards.")
    console.print(f"Results: {run.out / RESULTS_FILE}")
    if run.video:
        console.print(f"Videos: {run.out / 'routes'}/*/video.mp4")
    failures = {
        job.index: outcomes[job.index].record["status"] if job.index in outcomes else "no result"
        for job in jobs
        if not job.outcome_file.exists()
        or results.has_failure(outcomes[job.index].record, *results.NOT_DRIVEN)
    }
    for job in jobs:
        if status := failures.get(job.index):
            console.print(
                f"Route {job.route.id} is not done: {status}. Its logs are in {job.folder}"
            )
    if failures:
        raise typer.Exit(1)


def _embedded_command(run: Run, job: Job) -> list[str]:
    maps = [f"--maps={folder}" for folder in run.maps]
    # An official evaluator builds a Traffic Manager's map for the town that it finds, and again
    # for the one that it loads, so it should find a small one.
    town = job.route.town if run.evaluator == "builtin" else DEFAULT_TOWN
    # Each drive gets a look of its own, so that a dataset has as many as it has routes.
    options = ("--port=0", f"--town={town}", f"--seed={job.own_seed}")
    client = f"--client={run.host.client_version}"
    return module_command("carla_pilot", "sim", *options, client, *maps)
