from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from carla_pilot import lookup
from carla_pilot.cli import options
from pilot_core.errors import InputError


def report(
    runs: Annotated[list[Path], Argument(help="Folders or results files. Shards are joined.")],
    out: Annotated[
        Path | None, Option(help="An .html file, or a folder.", show_default="in the first run")
    ] = None,
    routes: options.ScoredRoutes = None,
    routes_subset: options.Subset = "",
    maps: options.ScoredMaps = None,
) -> None:
    """Write a static page of totals, scenarios, maps, failures and videos, and a CSV of routes."""
    from carla_pilot.junctions import junction_percents
    from pilot_eval.report.page import Section, write_report
    from pilot_eval.scoring.files import read_results
    from pilot_eval.scoring.joining import UnlikeRunsError, join
    from pilot_eval.scoring.totals import total

    chosen = lookup.scored_routes(routes, routes_subset)
    junctions = junction_percents(chosen or [], lookup.map_folders(maps))

    def section(paths: list[Path]) -> Section:
        files, metric_files = read_results(paths)
        run, title = join(files, chosen), ", ".join(path.resolve().name for path in paths)
        return Section(title, run, total(run, metric_files, junctions), chosen or [])

    sections = [([runs[0]], section(runs[:1]))]
    for path in runs[1:]:
        for number, (paths, _) in enumerate(sections):
            try:
                sections[number] = [*paths, path], section([*paths, path])
                break
            except UnlikeRunsError:
                continue
        else:
            sections.append(([path], section([path])))
    place = out or (runs[0] if runs[0].is_dir() else Path())
    page = place if place.suffix.lower() == ".html" else place / "report.html"
    try:
        write_report([made for _, made in sections], page)
    except OSError as error:
        raise InputError(f"Cannot write {page}: {error.strerror}. Choose another --out.") from error
    print(f"Wrote {page} and {page.with_suffix('.csv')}")
