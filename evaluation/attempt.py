"""One attempt at one route: its evaluator's process, and what became of it."""

import json
import re
import shutil
import time
from collections.abc import Callable, Generator
from pathlib import Path

from evaluation import official, results, track
from evaluation.job import Address, Assignment, Job, Run
from evaluation.processes import ONE_THREAD, child, free_port, module_command, read_log
from evaluation.results import Record, has_failure
from evaluation.scoring.comfort import comfort
from evaluation.scoring.rules import Rules
from evaluation.servers import Server, ask
from planner.errors import REFUSED_EXIT_CODE, InputError
from planner.route_files import write_for_evaluator
from planner.settings import Settings

SKIPPED = re.compile("Skipping scenario|Ignoring scenario")


class Outcome(Settings):
    record: Record
    sensors: tuple[str, ...] = ()

    @property
    def crashed(self) -> bool:
        return has_failure(self.record, results.SIMULATION_CRASHED)

    @property
    def is_final(self) -> bool:
        """A drive is, good or bad. What never became one is tried again when a run resumes."""
        never_started = (results.AGENT_NOT_SET_UP, results.SENSORS_INVALID)
        return not (self.crashed or has_failure(self.record, *never_started))


def attempt(
    run: Run, job: Job, server: Server, agent_config: Callable[[Job], str]
) -> Generator[float | None, None, Outcome]:
    """Yields the percentage driven, where known, for as long as the route is running."""
    job.outcome_file.unlink(missing_ok=True)
    if job.folder.exists():
        shutil.rmtree(job.folder)
    job.folder.mkdir(parents=True)
    yield from server.start(job)
    # Many small threads only slow these processes down. The user's own settings win.
    environment = ONE_THREAD | _conventions(run, job) | official.client_environment()
    log, progress = job.folder / "evaluator.log", job.folder / track.PROGRESS_FILE
    command = _evaluator_command(run, job, server.address, agent_config(job))
    with child(command, log, environment | server.agent_environment) as evaluator:
        # Not the log, which a stuck evaluator may go on writing to.
        alive_at_s, beat = time.monotonic(), ""
        while evaluator.poll() is None and not server.has_ended:
            if beat != (beat := read_log(progress)):
                alive_at_s = time.monotonic()
            if time.monotonic() - alive_at_s > run.timeout_s:
                break
            yield float(beat.split()[0]) if beat else None
        ended_itself = evaluator.poll() is not None
    if evaluator.returncode == REFUSED_EXIT_CODE and (
        reasons := re.findall(r"^Error: (.*)", read_log(log), re.M)
    ):
        raise InputError(reasons[-1])
    record, sensors = _result(job)
    # An agent that talks to the server crashes with it, and is not to blame.
    if has_failure(record, results.AGENT_CRASHED, results.AGENT_NOT_SET_UP) and (
        server.has_ended or not ask(server.address)
    ):
        record |= {"status": f"Failed - {results.SIMULATION_CRASHED}"}
    server.after_route(went_well=ended_itself and not has_failure(record, *results.NOT_DRIVEN))
    return Outcome(record=_completed(record, run, job, log), sensors=sensors)


def _conventions(run: Run, job: Job) -> dict[str, str]:
    """What Bench2Drive's own scripts set, and so its agents expect."""
    if run.rules != Rules.BENCH2DRIVE:
        return {}
    return {"IS_BENCH2DRIVE": "True", "SAVE_PATH": str(job.folder)}


def _evaluator_command(run: Run, job: Job, address: Address, agent_config: str) -> list[str]:
    if run.evaluator == "leaderboard":
        write_for_evaluator(job.folder / "route.xml", job.route, job.index)
        flags = {
            "host": address.host,
            "port": address.port,
            "traffic-manager-port": free_port(),
            "traffic-manager-seed": job.seed,
            "routes": job.folder / "route.xml",
            "agent": run.agent_file,
            "agent-config": agent_config,
            "checkpoint": job.folder / "results.json",
            "debug-checkpoint": job.folder / "live_results.txt",
        }
        arguments = [f"--{name}={value}" for name, value in flags.items()]
        return official.evaluator_command(arguments, witness_folder=job.folder, video=run.video)
    assignment = Assignment(
        **address._asdict(),
        traffic_manager_port=free_port(),
        route=job.route,
        seed=job.seed,
        agent_file=run.agent_file,
        agent_config=agent_config,
        folder=job.folder,
        video=run.video,
    )
    (job.folder / "assignment.json").write_text(assignment.model_dump_json(), encoding="utf-8")
    return module_command("evaluation.builtin", job.folder / "assignment.json")


def _result(job: Job) -> tuple[Record, tuple[str, ...]]:
    try:
        written = json.loads(read_log(job.folder / "results.json"))
        record = written["_checkpoint"]["records"][0]
    except (ValueError, IndexError):
        record = None
    if record is None or record["status"] == "Started":  # the official evaluator's placeholder
        return results.route_record(job.name, 0.0, [], results.SIMULATION_CRASHED), ()
    return record, written["sensors"]


def _completed(record: Record, run: Run, job: Job, log: Path) -> Record:
    if run.evaluator == "leaderboard" and run.rules != official.rules():
        record = results.scored(record, run.rules)
    return record | {
        "index": job.index,
        "route_id": job.name,
        "town_name": job.route.town,
        "scenario_types": [scenario.kind for scenario in job.route.scenarios],
        "skipped_scenarios": len(SKIPPED.findall(read_log(log))),
        "comfort": comfort(track.read_track(job.folder)[:, track.COMFORT_COLUMNS]),
        "folder": str(job.folder.relative_to(run.out)),
    }
