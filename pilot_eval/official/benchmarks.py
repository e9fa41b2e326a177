"""The evaluator and the routes that each public benchmark needs."""

from pathlib import Path

from pilot_core.errors import InputError
from pilot_core.route_files import Route
from pilot_eval.official import checkout
from pilot_eval.scoring.rules import Rules

ROUTES_FILES = {
    "longest6": "data/longest6.xml",
    "bench2drive": "data/bench2drive220.xml",
    "town13": "data/routes_validation.xml",
}
SHOWN_CHANGES = 5


def rules_of(benchmark: str, script: Path | None = None) -> Rules:
    """Refuses an evaluator that would give a score which is not that benchmark's."""
    has_bench2drive = checkout.rules(script) == Rules.BENCH2DRIVE
    if benchmark != "bench2drive":
        if has_bench2drive:
            raise InputError(
                f"{benchmark.title()} needs the stock leaderboard, but LEADERBOARD_ROOT is "
                "Bench2Drive's, which ends a route after 200 s. Point it at "
                "carla-simulator/leaderboard."
            )
        return Rules.V2_0  # 2.1 drives alike, and differs only in the penalty
    if not has_bench2drive:
        raise InputError(
            "Bench2Drive needs its own evaluator, but LEADERBOARD_ROOT is the stock one. Point "
            "BENCH2DRIVE_ROOT at a clone of Thinklab-SJTU/Bench2Drive."
        )
    return Rules.BENCH2DRIVE


def refuse_changes(benchmark: str, script: Path, changes: list[str]) -> None:
    if changes:
        shown, rest = changes[:SHOWN_CHANGES], len(changes) - SHOWN_CHANGES
        listed = "; ".join(shown + [f"and {rest} more"] * (rest > 0))
        raise InputError(
            f"The rules of {script} are not those of {benchmark}: {listed}. Use an unmodified "
            "clone, or --evaluator leaderboard and --routes in place of --benchmark."
        )


def routes_file(benchmark: str) -> Path:
    if not (path := checkout.leaderboard_file(ROUTES_FILES[benchmark])).is_file():
        raise InputError(f"The routes of {benchmark} are not at {path}. Give them with --routes.")
    return path


def check_routes(benchmark: str, path: Path, routes: list[Route]) -> None:
    if any(route.is_old for route in routes):
        raise InputError(
            f"{path} is in the 1.0 format, which holds no scenarios. {benchmark} needs a 2.x file."
        )
