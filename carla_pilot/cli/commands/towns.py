from pathlib import Path
from typing import Annotated

from typer import Option

from carla_pilot import lookup
from pilot_core.errors import InputError


def towns(
    out: Annotated[Path, Option(help="The folder to write into. Give it to --maps later.")],
    count: Annotated[int | None, Option(min=1, show_default="1")] = None,
    seed: Annotated[
        int | None,
        Option(min=1, help="The first town's. The shipped town has seed 0.", show_default="1"),
    ] = None,
    county: Annotated[
        bool, Option("--county", help="Like TownCounty, which has a road for every scenario type.")
    ] = False,
    carla: Annotated[
        bool, Option("--carla", help="Write CARLA's twelve leaderboard towns instead.")
    ] = False,
) -> None:
    """Generate OpenDRIVE towns like the shipped ones, or write out CARLA's."""
    if carla and (count or seed or county):
        raise InputError("--carla writes CARLA's own towns. Drop --count, --seed and --county.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        if carla:
            _copy_carla_towns(out)
        else:
            _generate(out, count or 1, seed or 1, county)
    except OSError as error:
        raise InputError(f"Cannot write into {out}: {error.strerror}.") from error


def _generate(out: Path, count: int, first_seed: int, county: bool) -> None:
    from pilot_sim.towns import COUNTY_TOWN, DEFAULT_TOWN
    from pilot_sim.towns.generator import COUNTY, TOWN, generate_town

    family, layout = (COUNTY_TOWN, COUNTY) if county else (DEFAULT_TOWN, TOWN)
    for seed in range(first_seed, first_seed + count):
        path = out / f"{family}{seed:02}.xodr"
        path.write_text(generate_town(path.stem, seed, layout), encoding="utf-8")
        print(path)


def _copy_carla_towns(out: Path) -> None:
    from filecmp import cmp

    from pilot_core.files import write_whole
    from pilot_sim.towns import Towns
    from pilot_sim.towns.carla_towns import CARLA_TOWNS, CREDIT

    known = Towns(lookup.map_folders(None))
    copies = {known.file(name): out / f"{name}.xodr" for name in CARLA_TOWNS}
    for source, copy in copies.items():
        if copy.exists() and not cmp(source, copy, shallow=False):
            raise InputError(f"{copy} is not CARLA's own. Remove it, or choose another --out.")
    for source, copy in copies.items():
        if not copy.exists():
            write_whole(copy, source.read_bytes())
        print(copy)
    print(CREDIT)
