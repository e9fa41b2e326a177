import random
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from carla_pilot import lookup
from carla_pilot.cli import options
from pilot_core.errors import InputError
from pilot_sim.towns import COUNTY_TOWN, DEFAULT_TOWN, Towns

USUAL_COUNT = 10


def routes(
    out: Annotated[Path | None, Option(help="The routes file to write.")] = None,
    check: Annotated[Path | None, Option(help="A routes file to check against its maps.")] = None,
    gather: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH", help="Write the sound routes of these files or folders as one file."
        ),
    ] = None,
    benchmark_routes: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="Report the overlap with these, and write none that repeats one."
        ),
    ] = None,
    for_training: Annotated[
        bool, Option("--for-training", help="Write no route that `collect` knows as a benchmark's.")
    ] = False,
    town: Annotated[
        list[str] | None, Option(help="Repeat it to take turns.", show_default="all in --maps")
    ] = None,
    maps: options.Maps = None,
    count: Annotated[
        int | None, Option(min=1, show_default=f"{USUAL_COUNT}, or all that --gather finds")
    ] = None,
    length: Annotated[int, Option(min=30, max=10_000, help="Of each route, in metres.")] = 400,
    scenario: Annotated[
        list[str] | None,
        Option(metavar="TYPE", help="Write --count short routes of this type, or of `all`."),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Generate routes with weather and scenarios, gather them, or check a file of them."""
    from carla_pilot.cli.route_report import gathered, report_on
    from data_collection.routes.scenario_routes import scenario_routes
    from data_collection.routes.wandering import generate_route
    from pilot_core.route_files import read_routes, write_routes
    from pilot_sim.world.town import Town

    known = Towns(lookup.map_folders(maps))
    benchmark = [route for path in benchmark_routes or [] for route in read_routes(path)]
    for_training = for_training or bool(benchmark)
    if check and not out:
        checked = read_routes(check)
        raise Exit(int(report_on(checked, benchmark, known, for_training) != checked))
    if check or not out:
        raise InputError("Give either --out, to generate routes, or --check.")
    if out.exists():
        raise InputError(f"{out} already exists. Remove it, or choose another --out.")
    rng = random.Random(seed)
    if gather:
        made = gathered(gather, town, scenario, count, rng)
    else:
        given = [path.stem for folder in maps or [] for path in sorted(folder.rglob("[!.]*.xodr"))]
        names = town or ([*given, COUNTY_TOWN] if scenario else given or [DEFAULT_TOWN])
        towns = [Town(known.file(name)).map for name in dict.fromkeys(names)]
        count = count or USUAL_COUNT
        if scenario:
            made = scenario_routes(towns, scenario, count, rng)
        else:
            made = [
                generate_route(towns[n % len(towns)], str(n), length, rng) for n in range(count)
            ]
    is_checked = benchmark or gather or for_training
    if is_checked and not (made := report_on(made, benchmark, known, for_training)):
        raise InputError("No route is left. Try another --seed or --town.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_routes(out, made)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    print(f"Wrote {len(made)} routes to {out}")
