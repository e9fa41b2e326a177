import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from carla_pilot.cli import options
from pilot_core.errors import InputError


def fidelity(
    published: Annotated[Path, Option(help="The same agent's results on CARLA.")],
    run: Annotated[
        list[Path] | None, Argument(help="A run of the agent here, or its shards.")
    ] = None,
    second: Annotated[
        Path | None, Option(help="Another run of it on CARLA, as the measure of noise.")
    ] = None,
    routes: Annotated[
        Path | None, Option(help="The benchmark's whole file.", show_default="Bench2Drive's")
    ] = None,
    list_routes: Annotated[
        bool, Option("--list-routes", help="Only print the ids to drive, for --routes-subset.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Compare an agent's drives here with its drives on CARLA, route by route."""
    from carla_pilot.cli.fidelity_display import print_fidelity
    from pilot_core.route_files import read_routes
    from pilot_eval.official import benchmarks, checkout
    from pilot_eval.scoring.fidelity import measure, routes_to_drive
    from pilot_eval.scoring.files import read_results
    from pilot_eval.scoring.joining import JoinedRun, join

    def joined(*paths: Path) -> JoinedRun:
        return join(read_results(list(paths))[0])

    if bool(run) == list_routes:
        raise InputError("Give either a run to compare, or --list-routes.")
    checkout.prefer_bench2drive()
    if not (routes or os.environ.get("LEADERBOARD_ROOT")):
        raise InputError("Give --routes, or point BENCH2DRIVE_ROOT at a clone of Bench2Drive.")
    all_routes = read_routes(routes or benchmarks.routes_file("bench2drive"))
    if not run:
        ids = routes_to_drive(all_routes, joined(published))
        print(json.dumps(ids) if as_json else ",".join(ids))
        return
    found = measure(joined(*run), joined(published), joined(second) if second else None, all_routes)
    if as_json:
        print(json.dumps(asdict(found), indent=2))
    else:
        print_fidelity(found)
