"""What `evaluate` and `collect` return."""

from dataclasses import dataclass
from pathlib import Path

from carla_pilot.junctions import junction_percents
from pilot_eval.runs.attempt import Outcome
from pilot_eval.runs.job import Run
from pilot_eval.scoring.files import RESULTS_FILE, read_results
from pilot_eval.scoring.joining import join
from pilot_eval.scoring.results import NOT_DRIVEN, Record, has_failure
from pilot_eval.scoring.totals import Totals, total


@dataclass(frozen=True)
class RunResults(Totals):
    """A run's totals, its folder and its records.

    A shard's totals are those of the whole run so far, in which a missing route counts as zero.
    """

    out: Path
    records: list[Record]  # in the leaderboard's layout: one for each drive of this shard
    agent: str
    evaluator: str


class RoutesFailedError(Exception):
    """The agent or the server crashed on some routes. `results` has the run all the same."""

    def __init__(self, message: str, results: RunResults) -> None:
        super().__init__(message)
        self.results = results

    def __reduce__(self) -> tuple[type, tuple[str, RunResults]]:
        """So that it can come back from a pool of processes."""
        return type(self), (str(self), self.results)


def results_of(run: Run, outcomes: dict[int, Outcome], agent: str) -> RunResults:
    """Raises RoutesFailedError, so that nobody takes the zero of a crash for a score."""
    files, metric_files = read_results([run.out / RESULTS_FILE])
    jobs = run.jobs()
    records = {job.index: outcomes[job.index].record for job in jobs if job.index in outcomes}
    results = RunResults(
        **vars(total(join(files), metric_files, junction_percents(run.routes, run.maps))),
        out=run.out,
        records=list(records.values()),
        agent=agent,
        evaluator=run.evaluator,
    )
    failures = []
    for job in jobs:
        record = records.get(job.index)
        if not (record and job.outcome_file.exists()) or has_failure(record, *NOT_DRIVEN):
            status = record["status"] if record else "no result"
            if record and (cause := record.get("agent_error")):
                status += f". {cause}"
            failures.append(
                f"Route {job.route.id} is not done: {status}. Its logs are in {job.folder}"
            )
    if failures:
        raise RoutesFailedError("\n".join(failures), results)
    return results
