"""How `eval` and `collect` end: a table of the routes, the totals, and the exit status."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import Any

import typer
from rich import box
from rich.table import Table

from carla_pilot.cli.score_display import print_totals
from carla_pilot.console import console
from carla_pilot.runs.results import RoutesFailedError, RunResults
from pilot_eval.scoring.files import RESULTS_FILE
from pilot_eval.scoring.records import Drive

SCORE_FORMATS = {"score_composed": ".1f", "score_route": ".1f", "score_penalty": ".2f"}


def drive_and_show(drive: Callable[..., RunResults], keywords: Mapping[str, Any]) -> None:
    """Exits with 1 if a route ended in a crash, not a result."""
    try:
        results, failures = drive(**keywords), ""
    except RoutesFailedError as error:
        results, failures = error.results, str(error)
    (_print_families if keywords.get("episodes") else _print_routes)(results)
    if results.evaluator != "leaderboard":
        console.print(
            "The scenarios were carla-pilot's own, and not the official scenario_runner's."
        )
    if int(keywords["shard"].partition("/")[2]) == 1:
        print_totals(results)
    else:
        server = results.server
        console.print(f"That is one shard, on the {server} server. `score` joins the shards.")
    console.print(f"Results: {results.out / RESULTS_FILE}")
    if keywords["video"]:
        console.print(f"Videos: {results.out / 'routes'}/*/video.mp4")
    if failures:
        console.print(failures)
        raise typer.Exit(1)


def _print_families(results: RunResults) -> None:
    """Episodes are too many to list."""
    from data_collection.episodes.situations import family_of

    by_family = defaultdict[str, list[Drive]](list)
    for drive in map(Drive.model_validate, results.records):
        by_family[family_of(drive.kinds)].append(drive)
    table = Table(
        "Family", title=f"{results.agent} agent, episodes", box=box.SIMPLE, pad_edge=False
    )
    for heading in ("Episodes", "Successes", "Driving\nscore", "Scenarios\nskipped"):
        table.add_column(heading, justify="right")
    for family, drives in sorted(by_family.items()):
        counts = len(drives), sum(drive.is_success for drive in drives)
        score = fmean(drive.scores.score_composed for drive in drives)
        skipped = sum(drive.skipped_scenarios for drive in drives)
        table.add_row(family, *map(str, counts), f"{score:.1f}", str(skipped))
    console.print()
    console.print(table, soft_wrap=False)


def _print_routes(results: RunResults) -> None:
    title = f"{results.agent} agent, {results.evaluator} evaluator"
    table = Table("Route", "Town", "Status", title=title, box=box.SIMPLE, pad_edge=False)
    for heading in ("Driving\nscore", "Route\ndone %", "Penalty"):
        table.add_column(heading, justify="right")
    table.add_column("Infractions", overflow="fold")
    for record in results.records:
        route_id, repetition = Drive.model_validate(record).key
        counts = {
            key.removesuffix("_infractions"): len(v) for key, v in record["infractions"].items()
        }
        counts["scenarios skipped"] = record["skipped_scenarios"]
        counts["invalid controls"] = record["invalid_controls"]
        notes = "\n".join(f"{n} {key.replace('_', ' ')}" for key, n in counts.items() if n)
        scores = (format(record["scores"][key], style) for key, style in SCORE_FORMATS.items())
        label = route_id + (f" #{repetition + 1}" if repetition else "")
        table.add_row(label, record["town_name"], record["status"], *scores, notes)
    console.print()
    console.print(table, soft_wrap=False)
