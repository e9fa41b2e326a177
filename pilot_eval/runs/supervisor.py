"""Drives a shard's routes, several at a time, and keeps the run's results file current."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pilot_core.clock import TICK_S
from pilot_core.files import write_json
from pilot_core.module_names import OUR_FOLDER
from pilot_eval.hosted import notes
from pilot_eval.official import checkout
from pilot_eval.runs.attempt import LOADING_S, Beat, Outcome, attempt
from pilot_eval.runs.code import Code
from pilot_eval.runs.job import Job, Run
from pilot_eval.runs.processes import ONE_THREAD, child, read_log
from pilot_eval.runs.run_folder import Claim
from pilot_eval.runs.servers import EmbeddedCommand, Server, ServerStartError, server_for
from pilot_eval.runs.track import read_track
from pilot_eval.runs.verdict import LOG_FILE
from pilot_eval.scoring.files import RESULTS_FILE
from pilot_eval.scoring.results import results_file

ATTEMPTS = 3  # for a crashed or hung server or evaluator; a bad drive is never repeated
RETRY_PAUSE_S = 3.0  # outlasts a disk that is full for a moment
POLL_S = 0.05
CRASH_LOG = "crashes.log"
KEPT_LINES = 60
VIDEO_LOG = "video.log"
SLOWEST_FILMING = 20  # seconds of work for a game second, beyond which it has hung


@dataclass(frozen=True)
class Hooks:
    embedded_command: EmbeddedCommand
    video_command: Callable[[Job], list[str]]  # completes the video of a drive that has ended
    agent_config: Callable[[Job], str]
    on_driven: Callable[[Job, Outcome], bool]  # does the route count as done?
    on_progress: Callable[[Job, Beat | None], None]
    on_retry: Callable[[Job], None]
    on_done: Callable[[Job, Outcome], None]


def stored_outcome(job: Job) -> Outcome | None:
    try:
        return Outcome.model_validate_json(job.outcome_file.read_bytes())
    except (FileNotFoundError, ValueError):  # a power cut can leave it empty
        return None


def has_results(run: Run) -> bool:
    return any(outcome and outcome.is_final for outcome in map(stored_outcome, run.all_jobs()))


class Ledger:
    """The outcomes in a run's folder, whichever shard they are from."""

    def __init__(
        self, run: Run, description: Mapping[str, object], claim: Claim, code: Code
    ) -> None:
        self._run, self._description, self._claim, self._code = run, description, claim, code
        self._jobs = run.all_jobs()
        self.outcomes: dict[int, Outcome] = {}

    def refresh(self) -> None:
        folder = self._run.out / "routes"
        started = set(os.listdir(folder)) if folder.exists() else set()  # noqa: PTH208
        for job in self._jobs:
            known = self.outcomes.get(job.index)
            may_be_new = job.folder.name in started and not (known and known.is_final)
            if may_be_new and (outcome := stored_outcome(job)):
                self.outcomes[job.index] = outcome

    def is_done(self, job: Job) -> bool:
        return job.index in self.outcomes and self.outcomes[job.index].is_final

    def check_code(self, driven: Job | None = None) -> None:
        """Each route's process imports the code afresh, so an edit would reach the later ones."""
        with self._claim.turn():
            if driven:
                imported = map(Path, read_log(driven.folder / notes.MODULES_FILE).splitlines())
                # These are known from the start, or have a hash of their own.
                ignored = [OUR_FOLDER / "pilot_eval", *checkout.package_folders()]
                self._code.add_imported(self._run.out, imported, ignored)
            self._code.require_unchanged(self._run.out)

    def publish(self) -> None:
        with self._claim.turn():
            self.refresh()
            done = [self.outcomes[index] for index in sorted(self.outcomes)]
            sensors = next((list(outcome.sensors) for outcome in done if outcome.sensors), [])
            results = results_file([outcome.record for outcome in done], len(self._jobs), sensors)
            origin = {"run": self._description, "imported": self._code.imported(self._run.out)}
            write_json(self._run.out / RESULTS_FILE, results | origin)


def supervise(run: Run, ledger: Ledger, hooks: Hooks) -> None:
    """What an earlier start drove to a result is kept."""
    waiting = deque(job for job in run.jobs() if not ledger.is_done(job))

    def work(server: Server) -> Generator[None, None, None]:
        try:
            while waiting:
                job = waiting.popleft()
                outcome = yield from _drive(run, job, server, ledger, hooks)
                ledger.publish()
                if (job.folder / notes.VIDEO_FILE).exists() and not outcome.crashed:
                    yield from _complete_video(run, job, hooks.video_command(job))
                hooks.on_done(job, outcome)
        finally:
            server.stop()

    with ExitStack() as stack:
        workers: list[Iterator[None]] = [
            stack.enter_context(closing(work(server_for(run, number, hooks.embedded_command))))
            for number in range(min(run.workers, len(waiting)))
        ]
        while workers := [worker for worker in workers if next(worker, "ended") is None]:
            time.sleep(POLL_S)


def _drive(
    run: Run, job: Job, server: Server, ledger: Ledger, hooks: Hooks
) -> Generator[None, None, Outcome]:
    for number in range(1, ATTEMPTS + 1):
        ledger.check_code()
        try:
            with closing(attempt(run, job, server, hooks.agent_config)) as steps:
                while True:
                    hooks.on_progress(job, next(steps))
                    yield
        except ServerStartError:
            if number == ATTEMPTS:
                raise
        except StopIteration as finished:
            outcome: Outcome = finished.value
            ledger.check_code(job)
            is_done = hooks.on_driven(job, outcome)
            if not outcome.crashed or number == ATTEMPTS:
                break
        pause_ends_s = time.monotonic() + RETRY_PAUSE_S
        while time.monotonic() < pause_ends_s:
            yield
        _keep_logs(run, job, server, number)
        hooks.on_retry(job)
    if is_done:
        write_json(job.outcome_file, outcome.model_dump())
    return outcome


def _complete_video(run: Run, job: Job, command: list[str]) -> Iterator[None]:
    """If this fails, the route keeps its result and the video that it has, and the log says why."""
    log, game_s = job.folder / VIDEO_LOG, len(read_track(job.folder)) * TICK_S
    deadline_s = time.monotonic() + max(run.timeout_s, LOADING_S) + SLOWEST_FILMING * game_s
    with child(command, log, ONE_THREAD | os.environ) as process:
        while process.poll() is None and time.monotonic() < deadline_s:
            yield
    if process.returncode == 0:
        log.unlink()


def _keep_logs(run: Run, job: Job, server: Server, number: int) -> None:
    with (run.out / CRASH_LOG).open("a", encoding="utf-8") as kept:
        for log in filter(None, (server.log, job.folder / LOG_FILE)):
            title = f"==== {datetime.now():%F %T}, {job.name}, attempt {number}, {log.name}"
            print(title, *read_log(log).splitlines()[-KEPT_LINES:], sep="\n", file=kept)
