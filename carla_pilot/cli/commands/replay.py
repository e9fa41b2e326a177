from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import carla_pilot
from carla_pilot.choices import CLIP_FILE, CLIP_LEAD_IN_S, CLIP_S
from carla_pilot.cli import options


def replay(
    run: Annotated[Path, Argument(help="The folder of a run.")],
    route: Annotated[
        str | None, Option(metavar="ID", help="The route's id.", show_default="the only one")
    ] = None,
    repetition: Annotated[int, Option(min=0, help="Which drive of that route, from 0.")] = 0,
    from_: Annotated[
        float | None,
        Option(
            "--from",
            min=0,
            metavar="SECONDS",
            help="The game time to start at, as the report gives it.",
            show_default=f"{CLIP_LEAD_IN_S:g} s before the first infraction",
        ),
    ] = None,
    seconds: Annotated[float, Option(help="The clip's length.")] = CLIP_S,
    agent: Annotated[
        str | None,
        Option(help="learned, blind or expert takes the wheel.", show_default="as recorded"),
    ] = None,
    weights: options.Weights = None,
    model: options.ModelName = None,
    out: Annotated[Path, Option(help="An .mp4 file.")] = CLIP_FILE,
    maps: options.Maps = None,
) -> None:
    """Render a stretch of a recorded drive as a clip. The run needs no --video."""
    carla_pilot.replay(**locals())
