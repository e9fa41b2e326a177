"""Drives all of a run's routes, several at a time, and keeps its results file current."""

import fcntl
import json
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evaluation.attempt import Outcome, ServerCommand, attempt
from evaluation.job import Job, Run
from evaluation.results import results_file, write_json
from planner.errors import InputError

ATTEMPTS = 3  # for a crashed server or evaluator; a bad drive is never repeated
POLL_S = 0.05


@dataclass(frozen=True)
class Hooks:
    server_command: ServerCommand
    agent_config: Callable[[Job], str]
    on_driven: Callable[[Job, Outcome], bool]  # does the route count as done?
    on_progress: Callable[[Job, float | None], None]
    on_done: Callable[[Job, Outcome], None]


@contextmanager
def claim_folder(out: Path, description: dict[str, object]) -> Iterator[None]:
    """Lock `out`, which must be empty or hold an earlier start of the very same run."""
    run_file = out / "run.json"
    try:
        out.mkdir(parents=True, exist_ok=True)
        if not run_file.exists():
            if any(path.suffix != ".partial" for path in out.iterdir()):
                raise InputError(f"{out} is not empty and holds no run. Choose another --out.")
            write_json(run_file, description)
        earlier = json.loads(run_file.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use {out} for the results: {error}") from error
    if changed := [key for key, value in description.items() if earlier.get(key) != value]:
        raise InputError(
            f"{out} holds a run with different {', '.join(changed)}. Choose another --out."
        )
    with run_file.open("r+b") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another command is already running in {out}.") from None
        yield


def supervise(run: Run, workers: int, hooks: Hooks) -> list[Outcome]:
    """Keeps the routes that an earlier start drove to a result, good or bad."""
    jobs, outcomes = run.jobs(), dict[int, Outcome]()
    for job in jobs:
        if job.outcome_file.exists():
            outcome = Outcome.model_validate_json(job.outcome_file.read_bytes())
            if not (outcome.crashed or outcome.never_started):
                outcomes[job.index] = outcome
                hooks.on_done(job, outcome)

    def publish() -> list[Outcome]:
        done = [outcomes[index] for index in sorted(outcomes)]
        sensors = next((list(outcome.sensors) for outcome in done if outcome.sensors), [])
        records = [outcome.record for outcome in done]
        write_json(run.out / "results.json", results_file(records, len(jobs), sensors))
        return done

    waiting = deque(job for job in jobs if job.index not in outcomes)
    running: dict[int, Generator[float | None, None, Outcome]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                job = waiting.popleft()
                running[job.index] = _drive(run, job, hooks)
            for index, steps in list(running.items()):
                try:
                    hooks.on_progress(jobs[index], next(steps))
                except StopIteration as finished:
                    del running[index]
                    outcomes[index] = finished.value
                    publish()
                    hooks.on_done(jobs[index], finished.value)
            time.sleep(POLL_S)
    finally:
        for steps in running.values():
            steps.close()
    return publish()


def _drive(run: Run, job: Job, hooks: Hooks) -> Generator[float | None, None, Outcome]:
    for _ in range(ATTEMPTS):
        outcome = yield from attempt(run, job, hooks.agent_config, hooks.server_command)
        is_done = hooks.on_driven(job, outcome)
        if not outcome.crashed:
            break
    if is_done:
        write_json(job.outcome_file, outcome.model_dump())
    return outcome
