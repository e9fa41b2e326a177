"""Reads what a route's process left behind, and decides whose fault its end was."""

import json
import re
import signal
from pathlib import Path
from typing import NamedTuple

from pilot_core.errors import REFUSED_EXIT_CODE, InputError
from pilot_eval.hosted import notes
from pilot_eval.hosted.blame import RETRY_EXIT_CODE
from pilot_eval.hosted.notes import Turn
from pilot_eval.runs.job import Job, Run
from pilot_eval.runs.processes import read_log
from pilot_eval.scoring import results
from pilot_eval.scoring.results import Record

LOG_FILE = "evaluator.log"
# Ours, or that of an evaluator which does not take our flags.
REFUSAL = re.compile(r"^(?:Error|\S+\.py: error): (.*)", re.M)
# What faulthandler prints of the thread that died, if that was running Python.
DYING_STACK = re.compile(
    r"^Fatal Python error: (?:.*\n)+?Current thread .*\n((?:  File .*\n)+)", re.M
)
STACK_LINE = re.compile(r'File "(.*)", line (\d+) in (.*)')
FAILURES = {Turn.SETUP: results.AGENT_NOT_SET_UP, Turn.STEP: results.AGENT_CRASHED}


class Ending(NamedTuple):
    exit_code: int | None  # negative for a signal, and None if we had to end the process
    has_hung: bool


class Verdict(NamedTuple):
    record: Record
    sensors: tuple[str, ...]


def read_turn(folder: Path) -> Turn:
    return Turn(read_log(folder / notes.TURN_FILE) or Turn.OURS.value)


def verdict_on(run: Run, job: Job, ending: Ending) -> Verdict:
    """Raises InputError for what would go the same way on every route."""
    log, turn = job.folder / LOG_FILE, read_turn(job.folder)
    if ending.exit_code == RETRY_EXIT_CODE:
        return Verdict(_undriven(job, results.SIMULATION_CRASHED), ())
    is_refused = turn == Turn.OURS and ending.exit_code == REFUSED_EXIT_CODE
    if is_refused and (reasons := REFUSAL.findall(read_log(log))):
        raise InputError(reasons[-1])
    noted = read_log(job.folder / notes.AGENT_ERROR_FILE)
    death = _how_it_died(ending, log, run.agent_file) if turn != Turn.OURS else ""
    if turn == Turn.IMPORT and (noted or death):
        raise InputError(
            f"The agent does not load in {run.host.python}: {noted or death}. Its log is {log}"
        )
    written = _written(job)
    if written is None:
        failure = FAILURES.get(turn) if death else None
        if noted and not noted.startswith("destroy()"):  # whatever befell the evaluator after that
            has_driven = (job.folder / notes.LINE_FILE).exists()
            failure = results.AGENT_CRASHED if has_driven else results.AGENT_NOT_SET_UP
        written = Verdict(_undriven(job, failure or results.SIMULATION_CRASHED), ())
    if death and turn == Turn.DESTROY:
        death = f"destroy(): {death}"
    cause = {"agent_error": noted or death} if noted or death else {}
    return written._replace(record=written.record | cause)


def _how_it_died(ending: Ending, log: Path, agent_file: Path) -> str:
    """For a process that ended in the agent's turn. Empty if that was not the agent's doing."""
    if ending.exit_code is None:
        return "It gave no answer within --timeout" if ending.has_hung else ""
    if ending.exit_code >= 0:
        return f"It ended its process with status {ending.exit_code}"
    # The evaluator and the client have threads of their own, which may die during any turn.
    frames = STACK_LINE.findall("".join(DYING_STACK.findall(read_log(log))[:1]))
    if not any(
        function in ("call_agent", "import_agent") or Path(file).parent == agent_file.parent
        for file, _, function in frames
    ):
        return ""
    name, (file, line, _) = signal.Signals(-ending.exit_code).name, frames[0]
    return f"It died of {name} ({Path(file).name}, line {line})"


def _written(job: Job) -> Verdict | None:
    try:
        written = json.loads(read_log(job.folder / "results.json"))
        record = written["_checkpoint"]["records"][0]
    except (ValueError, IndexError):
        return None
    is_placeholder = record["status"] == "Started"  # the official evaluator's
    return None if is_placeholder else Verdict(record, tuple(written["sensors"]))


def _undriven(job: Job, failure: str) -> Record:
    return results.route_record(job.name, 0.0, [], failure)
