import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from carla_pilot.cli import options


def score(
    paths: Annotated[list[Path], Argument(help="Results files of one run, or folders of them.")],
    routes: options.ScoredRoutes = None,
    routes_subset: options.Subset = "",
    maps: options.ScoredMaps = None,
    against: Annotated[
        list[Path] | None, Option(help="Another run, to compare route by route.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Merge and score results of leaderboard 1.0, 2.0, 2.1 or Bench2Drive."""
    from carla_pilot.cli.score_display import console, print_comparison, print_totals
    from carla_pilot.junctions import junction_percents
    from pilot_eval.scoring.files import read_results
    from pilot_eval.scoring.intervals import compare
    from pilot_eval.scoring.joining import join
    from pilot_eval.scoring.totals import total

    chosen = options.scored_routes(routes, routes_subset)
    junctions = junction_percents(chosen or [], options.map_folders(maps))
    sides = [read_results(side) for side in (paths, against) if side]
    runs = [join(files, chosen) for files, _ in sides]
    ours, *theirs = (total(run, side[1], junctions) for run, side in zip(runs, sides, strict=True))
    comparison = compare(*runs) if against else None
    if as_json:
        figures = asdict(ours)
        if comparison:
            pairs = [pair._asdict() for pair in comparison.pairs]
            figures |= {
                "against": asdict(theirs[0]),
                "comparison": asdict(comparison) | {"pairs": pairs},
            }
        print(json.dumps(figures, indent=2))
        return
    print_totals(ours)
    if comparison:
        console.print("Against:")
        print_totals(theirs[0])
        print_comparison(comparison)
        if ours.server != theirs[0].server:
            console.print("The servers may differ, and scores from different ones do not compare.")
