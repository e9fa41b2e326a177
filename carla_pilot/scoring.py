"""`score`: the totals of anyone's results."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from carla_pilot.junctions import junction_percents
from carla_pilot.keywords import AnyPath, AnyPaths, Keywords, Several
from carla_pilot.lookup import map_folders, scored_routes
from pilot_core.module_names import modules_of
from pilot_eval.scoring.files import read_results
from pilot_eval.scoring.intervals import Comparison, compare
from pilot_eval.scoring.joining import join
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
    maps: Several[Path]
    against: Several[Path]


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

    `paths` are the results files of one run, or folders of them. The keywords are the options of
    `carla-pilot score`. Raises InputError for files that are damaged or are not of one run.
    """
    request = _Request.of(locals())
    chosen = scored_routes(request.routes, request.routes_subset)
    junctions = junction_percents(chosen or [], map_folders(request.maps))
    sides = [read_results(side) for side in (request.paths, request.against) if side]
    runs = [join(files, chosen) for files, _ in sides]
    ours, *theirs = (total(run, side[1], junctions) for run, side in zip(runs, sides, strict=True))
    if not theirs:
        return Scores(**vars(ours))
    return Scores(**vars(ours), against=theirs[0], comparison=compare(*runs))
