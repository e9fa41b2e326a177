"""`score` and `table`: the totals of anyone's results."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from carla_pilot.junctions import junction_percents
from carla_pilot.keywords import AnyPath, AnyPaths, Keywords, Several
from carla_pilot.lookup import map_folders, scored_routes
from pilot_core.errors import InputError
from pilot_core.module_names import modules_of
from pilot_eval.scoring.comparing import Comparison, compare
from pilot_eval.scoring.files import read_results
from pilot_eval.scoring.grouping import distinct_runs, labelled
from pilot_eval.scoring.joining import join
from pilot_eval.scoring.table import SeedTable, seed_table
from pilot_eval.scoring.totals import Totals, total


@dataclass(frozen=True)
class Scores(Totals):
    """A run's totals. docs/scoring.md describes every field."""

    against: Totals | None = None  # the other run's, if one was given
    comparison: Comparison | None = None


class _Request(Keywords):
    paths: Several[Path] = Field(min_length=1)
    routes: Path | None
    routes_subset: str


class _ScoreRequest(_Request):
    maps: Several[Path]
    against: Several[Path]


class _TableRequest(_Request):
    name: Several[str]


@modules_of(ours=True)
def score(
    paths: AnyPaths,
    *,
    routes: AnyPath | None = None,
    routes_subset: str = "",
    maps: AnyPaths | None = None,
    against: AnyPaths | None = None,
) -> Scores:
    """Total the results of leaderboard 1.0, 2.0, 2.1 or Bench2Drive, and perhaps compare two runs.

    `paths` are the results files of one run, or folders of them. Runs that differ only in seed are
    pooled. The keywords are the options of `carla-pilot score`. Raises InputError for files that
    are damaged or are not of one run.
    """
    request = _ScoreRequest.of(locals())
    chosen = scored_routes(request.routes, request.routes_subset)
    junctions = junction_percents(chosen or [], map_folders(request.maps))
    sides = [read_results(side) for side in (request.paths, request.against) if side]
    runs = [join(files, chosen) for files, _ in sides]
    ours, *theirs = (total(run, side[1], junctions) for run, side in zip(runs, sides, strict=True))
    if not theirs:
        return Scores(**vars(ours))
    return Scores(**vars(ours), against=theirs[0], comparison=compare(*runs))


@modules_of(ours=True)
def table(
    paths: AnyPaths,
    *,
    name: str | Sequence[str] | None = None,
    routes: AnyPath | None = None,
    routes_subset: str = "",
) -> SeedTable:
    """A row for each model, with its mean and spread over seeds.

    Runs that differ only in seed share a row, and so do those that are given the same `name`. The
    keywords are the options of `carla-pilot table`. Raises InputError for runs that do not compare.
    """
    request = _TableRequest.of(locals())
    chosen = scored_routes(request.routes, request.routes_subset)
    if not request.name:
        return seed_table(labelled(distinct_runs(request.paths, chosen)))
    if len(request.name) != len(request.paths):
        raise InputError(f"Give --name once for each of the {len(request.paths)} runs, or never.")
    paths_by_name = dict[str, list[Path]]()
    for given, path in zip(request.name, request.paths, strict=True):
        paths_by_name.setdefault(given, []).append(path)
    return seed_table(
        [(given, run) for given, its in paths_by_name.items() for run in distinct_runs(its, chosen)]
    )
