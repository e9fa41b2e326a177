"""How closely an agent's drives on one server match its drives on CARLA."""

from dataclasses import dataclass
from statistics import fmean, median

from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval.scoring.comparing import check_comparable
from pilot_eval.scoring.joining import JoinedRun
from pilot_eval.scoring.records import Drive
from pilot_eval.scoring.totals import UNKNOWN_SERVER, changed_rules_note


@dataclass(frozen=True)
class Result:
    driving_score: float
    success: bool
    game_time_s: float | None  # a drive that crashed, or is missing, has none


MISSING = Result(0.0, False, None)  # a failure, so that leaving a drive out cannot help


@dataclass(frozen=True)
class Row:
    route_id: str
    repetition: int
    scenario_type: str
    is_first_of_type: bool
    here: Result
    carla: Result
    second: Result | None  # in the second run on CARLA, where that has the route


@dataclass(frozen=True)
class Summary:
    """`bench fidelity --json` prints this, so docs/scoring.md describes every field."""

    routes: int
    mean_score: float
    carla_mean_score: float
    comparable: int
    same_outcome: int
    same_outcome_share: float | None
    median_time_ratio: float | None
    failed_on_carla: int
    failed_here_too: int
    second_routes: int
    second_mean_difference: float | None
    second_median_time_ratio: float | None


@dataclass(frozen=True)
class Fidelity:
    server: str
    has_second_run: bool
    routes: list[Row]
    all_routes: Summary
    one_of_each_type: Summary | None
    notes: list[str]


def first_of_each_type(routes: list[Route]) -> set[str]:
    firsts: dict[str, str] = {}
    for route in routes:
        for scenario in route.scenarios:
            firsts.setdefault(scenario.kind, route.id)
    return set(firsts.values())


def routes_to_drive(routes: list[Route], published: JoinedRun) -> list[str]:
    """The first of each scenario type, and those that failed on CARLA, in the file's order."""
    on_carla, firsts = _results(published), first_of_each_type(routes)
    failed = {route_id for route_id, result in on_carla.items() if not result.success}
    return [route.id for route in routes if route.id in firsts | failed]


def measure(
    run: JoinedRun, published: JoinedRun, second: JoinedRun | None, routes: list[Route]
) -> Fidelity:
    for other in filter(None, (published, second)):
        check_comparable(run, other)
    on_carla, again = _results(published), _results(second) if second else {}
    firsts, keys = first_of_each_type(routes), {*run.drives, *run.missing}
    rows = [
        Row(
            route_id=route.id,
            repetition=n,
            scenario_type=" ".join(dict.fromkeys(scenario.kind for scenario in route.scenarios)),
            is_first_of_type=route.id in firsts,
            here=_result(run.drives[route.id, n]) if (route.id, n) in run.drives else MISSING,
            carla=on_carla[route.id],
            second=again.get(route.id),
        )
        for route in routes
        for n in range(run.repetitions)
        if (route.id, n) in keys and route.id in on_carla
    ]
    if not rows:
        raise InputError("The run and the published results share none of the routes in --routes.")
    of_types = [row for row in rows if row.is_first_of_type]
    types_left = len(firsts - {row.route_id for row in of_types})
    undriven = sum(row.here.game_time_s is None for row in rows)
    changes = run.run.rule_changes if run.run else []
    notes = {
        changed_rules_note(run.rules[0].value, changes): changes,
        f"{undriven} drives here crashed or are missing, and count as failures.": undriven,
        f"{len(keys) - len(rows)} drives are left out, since the routes file or the published "
        "results lack their routes.": len(keys) > len(rows),
        f"{types_left} of the {len(firsts)} one-of-each-type routes are not compared.": types_left,
    }
    return Fidelity(
        server=run.run.server if run.run else UNKNOWN_SERVER,
        has_second_run=bool(second),
        routes=rows,
        all_routes=_summary(rows, bool(second)),
        one_of_each_type=_summary(of_types, bool(second)) if of_types else None,
        notes=[note for note, applies in notes.items() if applies],
    )


def _result(drive: Drive) -> Result:
    game_time_s = None if drive.crashed else drive.meta.duration_game
    return Result(drive.scores.score_composed, drive.is_success, game_time_s)


def _results(run: JoinedRun) -> dict[str, Result]:
    """Each route's first repetition. A simulator's crash says nothing of how the agent drives."""
    drives = (drive for (_, n), drive in run.drives.items() if n == 0 and not drive.was_cut_short)
    return {drive.key[0]: _result(drive) for drive in drives}


def _summary(rows: list[Row], has_second_run: bool) -> Summary:
    twice = [(row.second, row.carla) for row in rows if row.second]
    agreed = [row for row in rows if row.second and row.second.success == row.carla.success]
    comparable = agreed if has_second_run else rows
    same = sum(row.here.success == row.carla.success for row in comparable)
    failed = [row for row in rows if not row.carla.success]
    differences = [second.driving_score - carla.driving_score for second, carla in twice]
    return Summary(
        routes=len(rows),
        mean_score=fmean(row.here.driving_score for row in rows),
        carla_mean_score=fmean(row.carla.driving_score for row in rows),
        comparable=len(comparable),
        same_outcome=same,
        same_outcome_share=same / len(comparable) if comparable else None,
        median_time_ratio=_median_time_ratio([(row.here, row.carla) for row in rows]),
        failed_on_carla=len(failed),
        failed_here_too=sum(not row.here.success for row in failed),
        second_routes=len(twice),
        second_mean_difference=fmean(differences) if differences else None,
        second_median_time_ratio=_median_time_ratio(twice),
    )


def _median_time_ratio(pairs: list[tuple[Result, Result]]) -> float | None:
    ratios = [a.game_time_s / b.game_time_s for a, b in pairs if a.game_time_s and b.game_time_s]
    return median(ratios) if ratios else None
