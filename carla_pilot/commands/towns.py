from pathlib import Path
from typing import Annotated

from typer import Option

from planner.errors import InputError


def towns(
    out: Annotated[Path, Option(help="The folder to write into. Give it to --maps later.")],
    count: Annotated[int, Option(min=1)] = 1,
    seed: Annotated[int, Option(min=1, help="The first town's. The shipped town has seed 0.")] = 1,
    county: Annotated[
        bool, Option("--county", help="Like TownCounty, which has a road for every scenario type.")
    ] = False,
) -> None:
    """Generate OpenDRIVE towns like the shipped ones, each named for its seed."""
    from simulator.towns import COUNTY_TOWN, DEFAULT_TOWN
    from simulator.towns.generator import COUNTY, TOWN, generate_town

    family, layout = (COUNTY_TOWN, COUNTY) if county else (DEFAULT_TOWN, TOWN)
    try:
        out.mkdir(parents=True, exist_ok=True)
        for town_seed in range(seed, seed + count):
            path = out / f"{family}{town_seed:02}.xodr"
            path.write_text(generate_town(path.stem, town_seed, layout), encoding="utf-8")
            print(path)
    except OSError as error:
        raise InputError(f"Cannot write into {out}: {error.strerror}.") from error
