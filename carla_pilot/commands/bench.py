import json
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Option

from carla_pilot import options
from planner.errors import InputError
from simulator.towns import DEFAULT_TOWN, find_towns, town_file

bench = typer.Typer(help="Measure speed on this machine.", no_args_is_help=True)
USUAL_TOWN = "Town01"


class Part(str, Enum):
    speed = "speed"
    start = "start"
    memory = "memory"
    scale = "scale"
    endurance = "endurance"


@bench.command()
def sim(
    part: Annotated[
        list[Part] | None, Option(help="Repeat it for several.", show_default="all but endurance")
    ] = None,
    maps: options.Maps = None,
    town: Annotated[
        str | None, Option(show_default=f"{USUAL_TOWN} where it is found, or {DEFAULT_TOWN}")
    ] = None,
    ticks: Annotated[int, Option(min=1, max=1500, help="In each timed run.")] = 1000,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Time the embedded server on one core, with 20 cars, through the official client."""
    from evaluation.guard import guarded_environment
    from evaluation.processes import ONE_THREAD, child, module_command
    from simulator.world.town import Town

    if not find_spec("embreex"):
        raise InputError("`bench` needs the `bench` extra, as in: pip install '.[bench]'")
    towns = find_towns(options.map_folders(maps))
    path = town_file(towns, town or (USUAL_TOWN if USUAL_TOWN in towns else DEFAULT_TOWN))
    Town(path)  # refuses a broken file
    parts = [p.value for p in part or Part if part or p != Part.endurance]
    with TemporaryDirectory() as folder:
        out, log = Path(folder, "figures.json"), Path(folder, "log")
        command = module_command("carla_pilot.benchmarks.server", out, path, ticks, *parts)
        with child(command, log, guarded_environment() | ONE_THREAD) as process:
            process.wait()
        if not out.exists():
            raise RuntimeError(f"The benchmark failed:\n{log.read_text()}")
        figures = json.loads(out.read_bytes())
    if as_json:
        print(json.dumps({"town": path.stem, **figures}, indent=2))
        return
    print(f"Embedded server, {path.stem}")
    for title, row in figures.items():
        print(
            f"\n{title}",
            *(f"  {name:<22}{value:>10.6g}" for name, value in _rounded(row)),
            sep="\n",
        )


def _rounded(row: dict[str, float]) -> list[tuple[str, float]]:
    return [(name, round(value, 3 if value < 1 else 2)) for name, value in row.items()]
