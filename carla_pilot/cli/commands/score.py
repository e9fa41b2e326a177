import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import carla_pilot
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
    from carla_pilot.cli.score_display import print_comparison, print_totals
    from carla_pilot.console import console

    scores = carla_pilot.score(
        paths, routes=routes, routes_subset=routes_subset, maps=maps, against=against
    )
    if as_json:
        figures = asdict(scores)
        if scores.comparison:
            figures["comparison"]["pairs"] = [pair._asdict() for pair in scores.comparison.pairs]
        else:
            del figures["against"], figures["comparison"]
        print(json.dumps(figures, indent=2))
        return
    print_totals(scores)
    if scores.against and scores.comparison:
        console.print("Against:")
        print_totals(scores.against)
        print_comparison(scores.comparison)
        if scores.server != scores.against.server:
            console.print("The servers may differ, and scores from different ones do not compare.")
