"""One attempt at one route: its evaluator's process, and what became of it."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Generator
from pathlib import Path

from evaluation import official, results, track
from evaluation.hosted import notes
from evaluation.hosted.launcher import Supervision
from evaluation.hosted.machine import SERVER_SCRIPT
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
REFUSAL = re.compile(
    r"^(?:Error|\S+\.py: error): (.*)", re.M
)  # ours, or that of an evaluator's flags
# The evaluators' scripts pass each flag through a variable, and agents read those.
FLAG_VARIABLES = {
    "CHECKPOINT_ENDPOINT": "checkpoint",
    "PORT": "port",
    "ROUTES": "routes",
    "TEAM_AGENT": "agent",
    "TEAM_CONFIG": "agent-config",
    "TM_PORT": "traffic-manager-port",
}
TRACK_VARIABLE = "CHALLENGE_TRACK_CODENAME"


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
    log, progress = job.folder / "evaluator.log", job.folder / notes.PROGRESS_FILE
    command, environment = _evaluator_process(run, job, server, agent_config(job))
    with child(command, log, environment, run.host.work_dir) as evaluator:
        # Not the log, which a stuck evaluator may go on writing to.
        alive_at_s, beat = time.monotonic(), ""
        while evaluator.poll() is None and not server.has_ended:
            if beat != (beat := read_log(progress)):
                alive_at_s = time.monotonic()
            if time.monotonic() - alive_at_s > run.timeout_s:
                break
            yield float(beat.split()[0]) if beat else None
        ended_itself = evaluator.poll() is not None
    if evaluator.returncode == REFUSED_EXIT_CODE and (reasons := REFUSAL.findall(read_log(log))):
        raise InputError(reasons[-1])
    declared_track = read_log(job.folder / notes.DECLARED_TRACK_FILE)
    if run.track and declared_track not in ("", run.track):
        raise InputError(f"--track is {run.track}, but the agent declares {declared_track}.")
    record, sensors = _result(job)
    record |= {"track": declared_track}
    # An agent that talks to the server crashes with it, and is not to blame.
    if has_failure(record, results.AGENT_CRASHED, results.AGENT_NOT_SET_UP) and (
        server.has_ended or not ask(server.address)
    ):
        record |= {"status": f"Failed - {results.SIMULATION_CRASHED}"}
    server.after_route(went_well=ended_itself and not has_failure(record, *results.NOT_DRIVEN))
    return Outcome(record=_completed(record, run, job, log), sensors=sensors)


def _evaluator_process(
    run: Run, job: Job, server: Server, agent_config: str
) -> tuple[list[str], dict[str, str]]:
    """Its command and its environment."""
    # Many small threads only slow these processes down. The user's own settings win.
    environment = ONE_THREAD | official.client_environment(run.host) | server.agent_environment
    if not run.evaluator_file:
        return _builtin_command(run, job, server.address, agent_config), environment
    # Agents name their folders after this file, so each of a run's has its own name.
    routes_file, traffic_manager_port = job.folder / f"route_{job.index:04}.xml", free_port()
    write_for_evaluator(routes_file, job.route, job.index)
    flags = {
        "host": server.address.host,
        "port": str(server.address.port),
        "traffic-manager-port": str(traffic_manager_port),
        "traffic-manager-seed": str(job.seed),
        "routes": str(routes_file),
        "agent": str(run.agent_file),
        "agent-config": agent_config,
        "track": run.track or "SENSORS",
        "checkpoint": str(job.folder / "results.json"),
        "debug-checkpoint": str(job.folder / "live_results.txt"),
    }
    supervision = Supervision(
        folder=str(job.folder),
        traffic_manager_port=traffic_manager_port,
        takes_agents_track=not run.track,
        video_encoder=_video_encoder(run, job),
    )
    arguments = [f"--{name}={value}" for name, value in flags.items()]
    command = official.evaluator_command(
        run.host, run.evaluator_file, arguments, supervision=supervision
    )
    variables = {variable: flags[flag] for variable, flag in FLAG_VARIABLES.items()}
    variables |= {TRACK_VARIABLE: run.track} if run.track else {}
    return command, _script_defaults(run, job, server) | environment | variables


def _script_defaults(run: Run, job: Job, server: Server) -> dict[str, str]:
    """What else the evaluators' own scripts set, and so agents expect. The user's values win."""
    defaults = {
        TRACK_VARIABLE: "SENSORS",
        "DEBUG_CHALLENGE": "0",
        "REPETITIONS": "1",
        "RESUME": "0",
    }
    if run.rules != Rules.BENCH2DRIVE:
        return defaults
    return defaults | {
        "CARLA_SERVER": str(Path(os.environ["CARLA_ROOT"], SERVER_SCRIPT).resolve()),
        "GPU_RANK": server.agent_environment.get("CUDA_VISIBLE_DEVICES", "0"),
        "IS_BENCH2DRIVE": "True",
        "PLANNER_TYPE": "only_traj",
        "SAVE_PATH": str(job.folder),
    }


def _video_encoder(run: Run, job: Job) -> list[str] | None:
    """The agent's process starts it, and has a path on which its own modules would shadow ours."""
    command = module_command("evaluation.video", job.folder / notes.VIDEO_FILE)
    our_path = os.pathsep.join(filter(None, sys.path))
    return ["env", f"PYTHONPATH={our_path}", *command] if run.video else None


def _builtin_command(run: Run, job: Job, address: Address, agent_config: str) -> list[str]:
    assignment = Assignment(
        **address._asdict(),
        traffic_manager_port=free_port(),
        route=job.route,
        seed=job.seed,
        agent_file=run.agent_file,
        agent_config=agent_config,
        track=run.track,
        folder=job.folder,
        video_encoder=_video_encoder(run, job),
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
    if run.evaluator_file and run.rules != official.rules(run.evaluator_file):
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
