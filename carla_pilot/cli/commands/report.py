from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from carla_pilot import lookup
from carla_pilot.cli import options
from pilot_core.errors import InputError


def report(
    runs: Annotated[
        list[Path], Argument(help="Folders or results files. Shards and seeds are joined.")
    ],
    out: Annotated[
        Path | None, Option(help="An .html file, or a folder.", show_default="in the first run")
    ] = None,
    routes: options.ScoredRoutes = None,
    routes_subset: options.Subset = "",
    maps: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="OpenDRIVE towns, for roads and the traffic_signs ability."),
    ] = None,
) -> None:
    """Write a static page of totals, scenarios, maps, failures and videos, and a CSV of routes."""
    from carla_pilot.junctions import junction_percents
    from carla_pilot.town_roads import road_finder
    from pilot_eval.report.overview import overview_of
    from pilot_eval.report.page import Section, write_report
    from pilot_eval.scoring.grouping import distinct_runs, labelled
    from pilot_eval.scoring.totals import total

    chosen = lookup.scored_routes(routes, routes_subset)
    folders = lookup.map_folders(maps)
    junctions, roads = junction_percents(chosen or [], folders), road_finder(folders)

    found = labelled(distinct_runs(runs, chosen))
    sections = [
        Section(
            name, named.run, total(named.run, named.metric_files, junctions), chosen or [], roads
        )
        for name, named in found
    ]
    overview = overview_of(found)
    place = out or (runs[0] if runs[0].is_dir() else Path())
    page = place if place.suffix.lower() == ".html" else place / "report.html"
    try:
        write_report(sections, overview, page)
    except OSError as error:
        raise InputError(f"Cannot write {page}: {error.strerror}. Choose another --out.") from error
    for name, other, comparison in overview.comparisons:
        print(f"{name} against {other}. {comparison.summary}")
    for obstacle in overview.obstacles:
        print(obstacle)
    print(f"Wrote {page} and {page.with_suffix('.csv')}")
