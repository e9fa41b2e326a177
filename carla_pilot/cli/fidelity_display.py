"""A comparison with CARLA, as text."""

from carla_pilot.console import console
from pilot_eval.scoring.fidelity import Fidelity, Result, Summary

CELL_WIDTH = 20
LABEL_WIDTH = 44
TOTAL_WIDTH = 20


def print_fidelity(fidelity: Fidelity) -> None:
    _print_routes(fidelity)
    sets = {"All routes": fidelity.all_routes, "One of each type": fidelity.one_of_each_type}
    columns = {name: _figures(s, fidelity.has_second_run) for name, s in sets.items() if s}
    heading = f"Server: {fidelity.server}"
    console.print(f"\n{heading:<{LABEL_WIDTH}}" + "".join(n.rjust(TOTAL_WIDTH) for n in columns))
    for label in columns["All routes"]:
        values = (column[label].rjust(TOTAL_WIDTH) for column in columns.values())
        console.print(label.ljust(LABEL_WIDTH) + "".join(values))
    console.print("", *fidelity.notes, sep="\n")


def _print_routes(fidelity: Fidelity) -> None:
    runs = ["Here", "CARLA", "CARLA again"][: 3 if fidelity.has_second_run else 2]
    console.print("Each cell has the score, F for a failure, and the game time.")
    console.print("A star marks the first route of its scenario type.\n")
    console.print(f"{'Route':<10}" + "".join(run.rjust(CELL_WIDTH) for run in runs) + "   Scenario")
    for row in fidelity.routes:
        name = row.route_id + (f" #{row.repetition + 1}" if row.repetition else "")
        results = (row.here, row.carla, row.second)[: len(runs)]
        cells = "".join(_cell(result).rjust(CELL_WIDTH) for result in results)
        console.print(
            f"{name:<10}{cells} {'*' if row.is_first_of_type else ' '} {row.scenario_type}"
        )


def _cell(result: Result | None) -> str:
    if not result:
        return "no result"
    time = "no drive" if result.game_time_s is None else f"{result.game_time_s:.1f} s"
    return f"{result.driving_score:.1f} {' ' if result.success else 'F'} {time:>7}"


def _figures(summary: Summary, has_second_run: bool) -> dict[str, str]:
    outcome = "Same outcome" + (", where CARLA's two runs agree" if has_second_run else "")
    share = _number(summary.same_outcome_share, ".1%")
    figures = {
        "Routes": str(summary.routes),
        "Mean score here": f"{summary.mean_score:.2f}",
        "Mean score on CARLA": f"{summary.carla_mean_score:.2f}",
        "Difference": f"{summary.mean_score - summary.carla_mean_score:+.2f}",
        outcome: f"{summary.same_outcome} of {summary.comparable}, {share}",
        "Median ratio of game times": _number(summary.median_time_ratio, ".3f"),
        "Failed on CARLA, and here too": f"{summary.failed_here_too} of {summary.failed_on_carla}",
    }
    if not has_second_run:
        return figures
    return figures | {
        "CARLA again: same outcome": f"{summary.comparable} of {summary.second_routes}",
        "CARLA again: difference in mean score": _number(summary.second_mean_difference, "+.2f"),
        "CARLA again: median ratio of game times": _number(summary.second_median_time_ratio, ".3f"),
    }


def _number(value: float | None, style: str) -> str:
    return "none" if value is None else format(value, style)
