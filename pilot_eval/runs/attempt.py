"""One attempt at one route: its evaluator's process, and what became of it."""

import shutil
import subprocess
import time
from collections.abc import Callable, Generator
from typing import NamedTuple

from pilot_core.errors import InputError
from pilot_core.settings import Settings
from pilot_eval.hosted import notes
from pilot_eval.hosted.blame import WAKING_SIGNAL
from pilot_eval.hosted.notes import Turn
from pilot_eval.official import checkout
from pilot_eval.runs import track
from pilot_eval.runs.evaluator_process import evaluator_process
from pilot_eval.runs.job import Job, Run
from pilot_eval.runs.processes import child, read_log
from pilot_eval.runs.servers import Server
from pilot_eval.runs.verdict import LOG_FILE, Ending, read_turn, verdict_on
from pilot_eval.runs.world_log import Venue
from pilot_eval.scoring import results
from pilot_eval.scoring.comfort import comfort
from pilot_eval.scoring.results import Record, has_failure

LOADING_S = 60.0  # an evaluator gets at least this long to start, however short the timeout is
WAKING_S = 5.0  # for an agent that hangs to give way to the error that is raised in it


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


class Beat(NamedTuple):
    percent: float
    game_s: float


def attempt(
    run: Run, job: Job, server: Server, agent_config: Callable[[Job], str]
) -> Generator[Beat | None, None, Outcome]:
    """Yields how far the drive has got, once it has begun, for as long as the route is running."""
    job.outcome_file.unlink(missing_ok=True)
    if job.folder.exists():
        shutil.rmtree(job.folder)
    job.folder.mkdir(parents=True)
    seed = job.own_seed if run.server == "embedded" else None
    Venue(town=job.route.town, scenery_seed=seed, maps=run.maps).write(job.folder)
    yield from server.start(job)
    command, environment = evaluator_process(run, job, server, agent_config(job))
    with child(command, job.folder / LOG_FILE, environment, run.host.work_dir) as evaluator:
        ending = yield from _follow(run, job, server, evaluator)
    record, sensors = verdict_on(run, job, ending)
    declared_track = read_log(job.folder / notes.DECLARED_TRACK_FILE)
    if run.track and declared_track not in ("", run.track):
        raise InputError(f"--track is {run.track}, but the agent declares {declared_track}.")
    if has_failure(record, results.SENSORS_INVALID):
        raise InputError(f"The agent's sensors are not allowed. {record.get('agent_error', '')}")
    # An agent that talks to the server crashes with it, and is not to blame.
    if (
        has_failure(record, results.AGENT_CRASHED, results.AGENT_NOT_SET_UP)
        and not server.is_well()
    ):
        record |= {"status": f"Failed - {results.SIMULATION_CRASHED}"}
    if has_failure(record, results.SIMULATION_CRASHED):
        record.pop("agent_error", None)
    went_well = ending.exit_code == 0 and not has_failure(record, *results.NOT_DRIVEN)
    server.after_route(went_well)
    return Outcome(record=_completed(record | {"track": declared_track}, run, job), sensors=sensors)


def _follow(
    run: Run, job: Job, server: Server, evaluator: subprocess.Popen[bytes]
) -> Generator[Beat | None, None, Ending]:
    """Its log is no sign of life, since a stuck evaluator may go on writing to that."""
    signs, deadline_s, was_woken = None, 0.0, False
    while evaluator.poll() is None and not server.has_ended:
        beat, turn = read_log(job.folder / notes.PROGRESS_FILE), read_turn(job.folder)
        if signs != (signs := (beat, turn)):
            is_loading = not beat and turn == Turn.OURS
            deadline_s = time.monotonic() + max(run.timeout_s, LOADING_S * is_loading)
            was_woken = False
        if time.monotonic() > deadline_s:
            if was_woken or turn == Turn.OURS or not server.is_well():
                return Ending(None, has_hung=True)
            evaluator.send_signal(WAKING_SIGNAL)
            deadline_s, was_woken = time.monotonic() + WAKING_S, True
        yield Beat(*map(float, beat.split())) if beat else None
    return Ending(evaluator.poll(), has_hung=False)


def _completed(record: Record, run: Run, job: Job) -> Record:
    if run.evaluator_file and run.rules != checkout.rules(run.evaluator_file):
        record = results.scored(record, run.rules)
    ticks = track.read_track(job.folder)
    is_out_of_time = run.max_game_s and ticks[:, track.TIME].max(initial=0) >= run.max_game_s
    if is_out_of_time and record["status"] == "Failed":
        record = record | {"status": f"Failed - {results.GAME_TIME_IS_UP}"}
    skipped = read_log(job.folder / notes.SKIPPED_FILE).splitlines()
    return record | {
        "index": job.index,
        "route_id": job.name,
        "route_sha256": job.route.sha256,
        "town_name": job.route.town,
        "scenario_types": [scenario.kind for scenario in job.route.scenarios],
        "skipped_scenarios": len(skipped),
        "skipped_scenario_types": skipped,
        "invalid_controls": int(track.has_invalid_control(ticks).sum()),
        "comfort": comfort(ticks[:, track.COMFORT_COLUMNS]),
        "folder": str(job.folder.relative_to(run.out)),
    }
