"""A run's progress."""

import time
from collections.abc import Iterable
from statistics import fmean

import numpy as np
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from carla_pilot.console import console
from pilot_core.frames import arc_lengths_m
from pilot_core.progress import Metronome, duration
from pilot_eval.runs.attempt import Beat, Outcome
from pilot_eval.runs.job import Job

START_COSTS_M = 50.0  # loading a route takes about as long as driving this far


def _label(job: Job) -> str:
    return job.route.id + (f" #{job.repetition + 1}" if job.repetition else "")


def _effort_m(job: Job) -> float:
    return START_COSTS_M + float(arc_lengths_m(np.array(job.route.keypoints_m))[-1])


def _mean(outcomes: Iterable[Outcome], key: str) -> float:
    return fmean(outcome.record["scores"][key] for outcome in outcomes)


class RunProgress:
    """Live bars on a terminal, and elsewhere a line now and then. Each route's end is a line."""

    def __init__(self, jobs: list[Job], earlier: dict[int, Outcome]) -> None:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[state]}"),
            TimeElapsedColumn(),
        )
        self._bars = Progress(
            *columns,
            console=console,
            transient=True,
            auto_refresh=False,
            disable=not console.is_terminal,
        )
        self.outcomes, self._total = earlier, len(jobs)
        self._left_m = sum(_effort_m(job) for job in jobs if job.index not in earlier)
        self._done_m, self._started_s = 0.0, time.monotonic()
        self._running: dict[int, TaskID] = {}
        self._lines: dict[int, Metronome] = {}
        if earlier:
            console.print(f"Resuming, with {len(earlier)} of {len(jobs)} routes done.")

    def __enter__(self) -> "RunProgress":
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()

    def update(self, job: Job, beat: Beat | None) -> None:
        title = f"Driving route {_label(job)} in {job.route.town}"
        state = f"{beat.percent:.0f}% after {beat.game_s:.0f} s of game time" if beat else "loading"
        if job.index not in self._running:
            self._running[job.index] = self._bars.add_task(title, total=None, state=state)
            self._lines[job.index] = Metronome()
            if not console.is_terminal:
                console.print(title)
        if beat:
            self._bars.update(
                self._running[job.index], total=100, completed=beat.percent, state=state
            )
        self._bars.refresh()
        if not console.is_terminal and self._lines[job.index].is_due():
            console.print(f"Route {_label(job)}: {state}")

    def retry(self, job: Job) -> None:
        console.print(f"Route {_label(job)}: the server or evaluator failed. Trying again.")

    def finish(self, job: Job, outcome: Outcome) -> None:
        if job.index in self._running:
            self._bars.remove_task(self._running.pop(job.index))
        self.outcomes[job.index], record = outcome, outcome.record
        self._left_m, self._done_m = self._left_m - _effort_m(job), self._done_m + _effort_m(job)
        line = f"[{len(self.outcomes)}/{self._total}] Route {_label(job)}: {record['status']}, "
        line += f"score {record['scores']['score_composed']:.1f}"
        if skipped := record["skipped_scenarios"]:
            line += f" with {skipped} scenarios skipped"
        line += f". So far {_mean(self.outcomes.values(), 'score_composed'):.1f}"
        if len(self.outcomes) < self._total:
            left_s = (time.monotonic() - self._started_s) * self._left_m / self._done_m
            line += f", about {duration(left_s)} left"
        console.print(f"{line}.")
        if cause := record.get("agent_error"):
            console.print(f"Route {_label(job)}: the agent failed. {cause}")
        if ticks := record["invalid_controls"]:
            console.print(f"Route {_label(job)}: a control was NaN or infinite on {ticks} ticks.")
