from pathlib import Path
from typing import Annotated

from typer import Option

from planner.errors import InputError


def towns(
    out: Annotated[Path, Option(help="The folder to write into. Give it to --maps later.")],
    count: Annotated[int, Option(min=1)] = 1,
    seed: Annotated[int, Option(min=1, help="The first town's. The shipped town has seed 0.")] = 1,
) -> None:
    """Generate OpenDRIVE towns like the shipped one, each named for its seed."""
    from simulator.towns import DEFAULT_TOWN
    from simulator.towns.generator import generate_town

    try:
        out.mkdir(parents=True, exist_ok=True)
        for town_seed in range(seed, seed + count):
            path = out / f"{DEFAULT_TOWN}{town_seed:02}.xodr"
            path.write_text(generate_town(path.stem, town_seed), encoding="utf-8")
            print(path)
    except OSError as error:
        raise InputError(f"Cannot write into {out}: {error.strerror}.") from error
