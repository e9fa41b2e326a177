"""Describes a run, claims its folder, and drives its routes."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from carla_pilot.console import console
from carla_pilot.runs.preflight import check_picture_sizes
from carla_pilot.runs.progress import RunProgress
from carla_pilot.runs.request import Request
from carla_pilot.runs.results import RunResults, results_of
from pilot_core.files import sha256
from pilot_core.module_names import OUR_FOLDER
from pilot_core.settings import Settings
from pilot_core.source_digest import users_source_files
from pilot_eval.hosted.notes import SENSORS_FILE
from pilot_eval.official import checkout
from pilot_eval.runs.attempt import Outcome
from pilot_eval.runs.code import Code, named_from, our_files
from pilot_eval.runs.job import Job, Run
from pilot_eval.runs.processes import forget_old_bytecode, module_command
from pilot_eval.runs.run_folder import claim_folder
from pilot_eval.runs.supervisor import VIDEO_LOG, Hooks, Ledger, has_results, supervise
from pilot_eval.scoring.files import RUN_FILE
from pilot_eval.scoring.results import NOT_DRIVEN, has_failure
from pilot_eval.scoring.totals import changed_rules_note
from pilot_sim.towns import DEFAULT_TOWN, Towns

# Of our folders, those whose code decides a result.
RUNNING_CODE = (
    "pilot_core",
    *(f"pilot_eval/{n}" for n in ("builtin", "hosted", "runs", "scoring")),
)
AGENTS_CODE = ("agent", "data_collection", "leaderboard_configs", "planner", "policy")


@dataclass(frozen=True)
class Driver:
    description: Mapping[str, object]
    agent_config: Callable[[Job], str]
    files: Mapping[str, Path]  # the agent's code and configuration, by name
    root: Path  # the folder from which the user's files are named
    on_driven: Callable[[Job, Outcome], bool] = lambda job, outcome: True
    is_lost: Callable[[Job], bool] = lambda job: False  # what `on_driven` stored has been deleted


def our_agents_files(model: Path | None = None) -> tuple[dict[str, Path], Path]:
    """A `Driver`'s files and root."""
    if not model:
        return our_files(*AGENTS_CODE), OUR_FOLDER
    theirs = named_from(model.parent, users_source_files(model))
    return our_files(*AGENTS_CODE) | theirs, model.parent


def save_agent_settings(job: Job, settings: Settings) -> str:
    """Write one of our agents' configuration for a route, and return its `--agent-config`."""
    path = job.folder / "agent.json"
    path.write_text(settings.model_dump_json(indent=2), encoding="utf-8")
    return str(path)


def drive(run: Run, request: Request, driver: Driver) -> RunResults:
    ours = our_files(*RUNNING_CODE, *["pilot_sim"] * (run.server == "embedded"))
    code = Code({**ours, **driver.files}, driver.root)
    description = {**_describe(run), **driver.description, "code_sha256": code.sha256}
    if not request.out and (earlier := _unfinished(run, description, code)):
        console.print(f"Resuming {earlier.out}. To start again instead, give --out a new folder.")
        run = earlier
    jobs = run.jobs()
    if any(route.is_old for route in run.routes):
        console.print("These routes are in the 1.0 format, which holds no scenarios.")
    if run.rule_changes:
        console.print(changed_rules_note(run.rules.value, run.rule_changes))
    forget_old_bytecode()
    parts = [job.index for job in jobs]
    with claim_folder(run.out, description, code, partial(has_results, run), parts) as claim:
        for job in filter(driver.is_lost, jobs):
            job.outcome_file.unlink(missing_ok=True)
        ledger = Ledger(run, description, claim, code)
        ledger.publish()
        progress = RunProgress(
            jobs, {j.index: ledger.outcomes[j.index] for j in jobs if ledger.is_done(j)}
        )
        if not request.slurm:
            watchers = progress.update, progress.retry, progress.finish
            on_driven = partial(_checked_outcome, run, driver)
            hooks = Hooks(
                _embedded_command, _video_command, driver.agent_config, on_driven, *watchers
            )
            with progress:
                supervise(run, ledger, hooks)
    if request.slurm:
        from carla_pilot.runs.slurm import drive_on_slurm

        # It holds a part that is no route, so that a task never takes the folder for abandoned.
        with claim_folder(run.out, description, code, parts=[len(run.all_jobs())]) as claim:
            drive_on_slurm(run, request, Ledger(run, description, claim, code), progress)
    for log in filter(Path.exists, (job.folder / VIDEO_LOG for job in jobs)):
        console.print(f"A video has no chase view and no marks. See why in {log}")
    return results_of(run, progress.outcomes, str(description["agent"]))


def _checked_outcome(run: Run, driver: Driver, job: Job, outcome: Outcome) -> bool:
    """Sensors that the server cannot mount would fail in the same way on every route."""
    if has_failure(outcome.record, *NOT_DRIVEN) and (job.folder / SENSORS_FILE).exists():
        check_picture_sizes(run, json.loads((job.folder / SENSORS_FILE).read_bytes()))
    return driver.on_driven(job, outcome)


def _unfinished(run: Run, description: Mapping[str, object], code: Code) -> Run | None:
    """The latest start of this same run among the default folders, if it has routes left."""
    for path in sorted(run.out.parent.glob(f"*/{RUN_FILE}"), reverse=True):
        with suppress(ValueError):
            if json.loads(path.read_bytes()) == json.loads(json.dumps(description)):
                earlier = replace(run, out=path.parent)
                is_finished = all(job.outcome_file.exists() for job in earlier.jobs())
                return None if is_finished or code.change_since(earlier.out) else earlier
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
        "max_game_time_s": run.max_game_s,
    }
    return {key: value for key, value in departures.items() if value}


def _video_command(job: Job) -> list[str]:
    return module_command("carla_pilot.runs.filming", job.folder)


def _embedded_command(run: Run, job: Job) -> list[str]:
    maps = [f"--maps={folder}" for folder in run.maps]
    # An official evaluator builds a Traffic Manager's map for the town that it finds, and again
    # for the one that it loads, so it should find a small one.
    town = job.route.town if run.evaluator == "builtin" else DEFAULT_TOWN
    # Each drive gets a look of its own, so that a dataset has as many as it has routes.
    options = ("--port=0", f"--town={town}", f"--seed={job.own_seed}")
    client = f"--client={run.host.client_version}"
    return module_command("carla_pilot", "sim", *options, client, *maps)
