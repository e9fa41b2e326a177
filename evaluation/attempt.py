"""One attempt at one route: its server, its evaluator's process and their result."""

import json
import re
import shutil
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack
from pathlib import Path

from evaluation import official
from evaluation.job import REFUSED_EXIT_CODE, Assignment, Job, Run
from evaluation.processes import LOOPBACK, child, free_port, module_command
from evaluation.results import (
    AGENT_NOT_SET_UP,
    SENSORS_INVALID,
    SIMULATION_CRASHED,
    Record,
    has_failure,
    route_record,
)
from planner.errors import InputError
from planner.settings import Settings

SERVER_START_S = 120.0
SILENCE_S = 600.0  # an evaluator that shows no sign of life for this long has hung
LISTENING = re.compile(r"Listening on [\d.]+:(\d+)")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
ServerCommand = Callable[[Run, Job], list[str]]


class Outcome(Settings):
    record: Record
    sensors: tuple[str, ...] = ()
    skipped_scenarios: int = 0

    @property
    def crashed(self) -> bool:
        return has_failure(self.record, SIMULATION_CRASHED)

    @property
    def never_started(self) -> bool:
        return has_failure(self.record, AGENT_NOT_SET_UP, SENSORS_INVALID)


def attempt(
    run: Run, job: Job, agent_config: Callable[[Job], str], server_command: ServerCommand
) -> Generator[float | None, None, Outcome]:
    """Yields the percentage driven, where known, for as long as the route is running."""
    if job.folder.exists():
        shutil.rmtree(job.folder)
    job.folder.mkdir(parents=True)
    # Many small threads only slow these processes down. The user's own setting wins.
    environment = ONE_THREAD | official.client_environment()
    log, heartbeat = job.folder / "evaluator.log", job.folder / "progress"
    with ExitStack() as children:
        server, address = None, run.server
        if address is None:
            server_log, deadline_s = job.folder / "server.log", time.monotonic() + SERVER_START_S
            server = children.enter_context(
                child(server_command(run, job), server_log, environment)
            )
            while not (ready := LISTENING.search(_text(server_log))):
                if server.poll() is not None or time.monotonic() > deadline_s:
                    _raise_refusal(server.returncode, server_log)
                    return _outcome(job, log)
                yield None
            address = (LOOPBACK, int(ready[1]))
        command = _evaluator_command(run, job, address, agent_config(job), heartbeat)
        evaluator = children.enter_context(child(command, log, environment))
        while evaluator.poll() is None and (server is None or server.poll() is None):
            if (
                time.time() - max(p.stat().st_mtime for p in (log, heartbeat) if p.exists())
                > SILENCE_S
            ):
                break
            percent = _text(heartbeat)
            yield float(percent) if percent else None
    if run.evaluator == "builtin":
        _raise_refusal(evaluator.returncode, log)
    return _outcome(job, log)


def _evaluator_command(
    run: Run, job: Job, address: tuple[str, int], agent_config: str, heartbeat: Path
) -> list[str]:
    (host, port), results_file = address, job.folder / "results.json"
    if run.evaluator == "leaderboard":
        flags = {
            "host": host,
            "port": port,
            "traffic-manager-port": free_port(),
            "traffic-manager-seed": job.seed,
            "routes": run.routes_file,
            "routes-subset": job.route.id,
            "agent": run.agent_file,
            "agent-config": agent_config,
            "checkpoint": results_file,
            "debug-checkpoint": job.folder / "live_results.txt",
        }
        return official.evaluator_command(*(f"--{name}={value}" for name, value in flags.items()))
    assignment = Assignment(
        host=host,
        port=port,
        traffic_manager_port=free_port(),
        route=job.route,
        seed=job.seed,
        agent_file=run.agent_file,
        agent_config=agent_config,
        results_file=results_file,
        progress_file=heartbeat,
    )
    (job.folder / "assignment.json").write_text(assignment.model_dump_json(), encoding="utf-8")
    return module_command("evaluation.builtin", job.folder / "assignment.json")


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""


def _raise_refusal(exit_code: int | None, log: Path) -> None:
    if exit_code == REFUSED_EXIT_CODE and (
        reasons := re.findall(r"^Error: (.*)", _text(log), re.M)
    ):
        raise InputError(reasons[-1])


def _outcome(job: Job, log: Path) -> Outcome:
    identity = {"index": job.index, "route_id": job.name}
    try:
        results = json.loads(_text(job.folder / "results.json"))
        record = results["_checkpoint"]["records"][0]
    except (ValueError, IndexError):
        record = None
    if record is None or record["status"] == "Started":  # the official evaluator's placeholder
        return Outcome(record=route_record(job.name, 0.0, [], SIMULATION_CRASHED) | identity)
    skipped = len(re.findall("Skipping scenario|Ignoring scenario", _text(log)))
    return Outcome(record=record | identity, sensors=results["sensors"], skipped_scenarios=skipped)
