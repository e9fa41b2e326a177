"""What `eval` and `collect` share: describe a run, drive it, show its progress and its scores."""

import hashlib
import json
import zlib
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path

import typer

from carla_pilot.display import RunProgress, console, print_scores
from carla_pilot.options import Evaluator, map_folders
from carla_pilot.preflight import check_run, parse_server
from evaluation import results
from evaluation.attempt import Outcome
from evaluation.job import Job, Run
from evaluation.processes import module_command
from evaluation.supervisor import Hooks, claim_folder, supervise
from planner.errors import InputError
from planner.route_files import Route, read_routes
from planner.settings import Settings
from simulator.towns import find_towns

NOT_DRIVEN = (
    results.SIMULATION_CRASHED,
    results.AGENT_CRASHED,
    results.AGENT_NOT_SET_UP,
    results.SENSORS_INVALID,
)


def checked_run(
    *,
    routes: Path,
    subset: str,
    shard: str,
    repetitions: int,
    agent_file: Path,
    evaluator: Evaluator,
    server: str,
    maps: list[Path] | None,
    seed: int,
    out: Path,
    workers: int,
) -> Run:
    run = Run(
        routes_file=routes.resolve(),
        routes=shard_of(read_routes(routes, subset), shard),
        repetitions=repetitions,
        agent_file=agent_file.resolve(),
        evaluator=evaluator.value,
        server=parse_server(server),
        maps=map_folders(maps),
        seed=seed,
        out=out.resolve(),
    )
    check_run(run, workers)
    return run


def shard_of(routes: list[Route], shard: str) -> list[Route]:
    """Every Nth route in the file's order, so any scheduler's tasks agree on who drives what."""
    index, _, count = shard.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
        raise InputError(f"--shard must be I/N, with I from 0 to N - 1, not {shard!r}.")
    if int(index) >= len(routes):
        raise InputError(f"Shard {shard} is empty: there are only {len(routes)} routes.")
    return routes[int(index) :: int(count)]


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def save_agent_settings(job: Job, settings: Settings) -> str:
    """Write one of our agents' configuration for a route, and return its `--agent-config`."""
    path = job.folder / "agent.json"
    path.write_text(settings.model_dump_json(indent=2), encoding="utf-8")
    return str(path)


def drive(
    run: Run,
    workers: int,
    agent: Mapping[str, object],
    agent_config: Callable[[Job], str],
    on_driven: Callable[[Job, Outcome], bool] = lambda job, outcome: True,
) -> None:
    """`agent` describes who drives. Exits with 1 if a route ended in a crash, not a result."""
    server = "embedded" if run.server is None else "{}:{}".format(*run.server)
    towns = {} if run.server else find_towns(run.maps)
    used = sorted({route.town for route in run.routes})
    description = {
        "carla_pilot": version("carla-pilot"),
        "carla_client": version("carla"),
        "server": server,
        "evaluator": run.evaluator,
        "routes_sha256": sha256(run.routes_file),
        "route_ids": [route.id for route in run.routes],
        "towns_sha256": {name: sha256(towns[name]) for name in used if name in towns},
        "repetitions": run.repetitions,
        "seed": run.seed,
        **agent,
    }
    jobs = run.jobs()
    with (
        claim_folder(run.out, json.loads(json.dumps(description))),
        RunProgress(len(jobs)) as progress,
    ):
        hooks = Hooks(_server_command, agent_config, on_driven, progress.update, progress.finish)
        outcomes = supervise(run, workers, hooks)
    print_scores(
        jobs, outcomes, f"{agent['agent']} agent, {run.evaluator} evaluator, {server} server"
    )
    if run.server is None:
        console.print("Scores on the embedded server are not CARLA scores.")
    console.print(f"Results: {run.out / 'results.json'}", soft_wrap=True)
    broken = [
        job
        for job in jobs
        if results.has_failure(outcomes[job.index].record, *NOT_DRIVEN)
        or not job.outcome_file.exists()
    ]
    for job in broken:
        status = outcomes[job.index].record["status"]
        console.print(
            f"Route {job.route.id} is not done: {status}. Its logs are in {job.folder}",
            soft_wrap=True,
        )
    if broken:
        raise typer.Exit(1)


def _server_command(run: Run, job: Job) -> list[str]:
    maps = [f"--maps={folder}" for folder in run.maps]
    # Each drive gets a look of its own, so that a dataset has as many as it has routes.
    look = zlib.crc32(f"{job.seed} {job.route.id}".encode())
    options = ("--port=0", f"--town={job.route.town}", f"--seed={look}")
    return module_command("carla_pilot", "sim", *options, *maps)
