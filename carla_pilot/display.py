"""A run's progress and its score table."""

from statistics import fmean

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table

from evaluation.attempt import Outcome
from evaluation.job import Job

console = Console(markup=False, emoji=False, highlight=False)  # route ids are users' text
SCORE_FORMATS = {"score_composed": ".1f", "score_route": ".1f", "score_penalty": ".2f"}


def _label(job: Job) -> str:
    return job.route.id + (f" #{job.repetition + 1}" if job.repetition else "")


class RunProgress:
    """Live bars on a terminal, and everywhere a line as each route starts and ends."""

    def __init__(self, total: int) -> None:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        self._bars = Progress(
            *columns,
            console=console,
            transient=True,
            auto_refresh=False,
            disable=not console.is_terminal,
        )
        self._total, self._done = total, 0
        self._running: dict[int, TaskID] = {}

    def __enter__(self) -> "RunProgress":
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()

    def update(self, job: Job, percent: float | None) -> None:
        if job.index not in self._running:
            title = f"Driving route {_label(job)} in {job.route.town}"
            self._running[job.index] = self._bars.add_task(title, total=None)
            if not console.is_terminal:
                console.print(title)
        if percent is not None:
            self._bars.update(self._running[job.index], total=100, completed=percent)
        self._bars.refresh()

    def finish(self, job: Job, outcome: Outcome) -> None:
        if job.index in self._running:
            self._bars.remove_task(self._running.pop(job.index))
        self._done += 1
        status, score = outcome.record["status"], outcome.record["scores"]["score_composed"]
        console.print(
            f"[{self._done}/{self._total}] Route {_label(job)}: {status}, score {score:.1f}"
        )


def print_scores(jobs: list[Job], outcomes: list[Outcome], title: str) -> None:
    table = Table("Route", "Town", "Status", title=title, box=box.SIMPLE, pad_edge=False)
    for heading in ("Driving\nscore", "Route\ndone %", "Penalty"):
        table.add_column(heading, justify="right")
    table.add_column("Infractions", overflow="fold")
    for job, outcome in zip(jobs, outcomes, strict=True):
        record = outcome.record
        counts = {
            key.removesuffix("_infractions"): len(v) for key, v in record["infractions"].items()
        }
        counts["scenarios skipped"] = outcome.skipped_scenarios
        notes = "\n".join(f"{n} {key.replace('_', ' ')}" for key, n in counts.items() if n)
        scores = (format(record["scores"][key], style) for key, style in SCORE_FORMATS.items())
        table.add_row(_label(job), job.route.town, record["status"], *scores, notes)
    table.add_section()
    means = (
        format(fmean(o.record["scores"][k] for o in outcomes), s) for k, s in SCORE_FORMATS.items()
    )
    table.add_row("Mean", "", "", *means, style="bold")
    console.print()
    console.print(table)
