"""One attempt at one route: its evaluator's process, and what became of it."""

import json
import re
import shutil
import time
from collections.abc import Callable, Generator
from pathlib import Path

from pilot_core.errors import REFUSED_EXIT_CODE, InputError
from pilot_core.settings import Settings
from pilot_eval.hosted import notes
from pilot_eval.official import checkout
from pilot_eval.runs import track
from pilot_eval.runs.evaluator_process import evaluator_process
from pilot_eval.runs.job import Job, Run
from pilot_eval.runs.processes import child, read_log
from pilot_eval.runs.servers import Server, ask
from pilot_eval.scoring import results
from pilot_eval.scoring.comfort import comfort
from pilot_eval.scoring.results import Record, has_failure

SKIPPED = re.compile("Skipping scenario|Ignoring scenario")
# Ours, or that of an evaluator which does not take our flags.
REFUSAL = re.compile(r"^(?:Error|\S+\.py: error): (.*)", re.M)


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
    command, environment = evaluator_process(run, job, server, agent_config(job))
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
    if run.evaluator_file and run.rules != checkout.rules(run.evaluator_file):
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
