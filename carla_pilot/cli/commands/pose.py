from typing import Annotated

from typer import Option

import carla_pilot
from carla_pilot import choices
from carla_pilot.cli import options


def pose(
    out: options.DatasetOut,
    frames: Annotated[int, Option(min=1, help="How many to make.")],
    town: options.EpisodeTowns = None,
    cars: options.Cars = choices.EPISODE_CARS,
    set: options.Changes = None,
    preset: options.PresetName = "small",
    rig: options.RigName = None,
    label: options.Labels = None,
    maps: options.Maps = None,
    seed: options.Seed = 0,
    workers: Annotated[int, Option(min=1, help="Processes.")] = 1,
    shard: options.Shard = "0/1",
) -> None:
    """Record labelled frames with no driving, balanced by signal, distance, weather and object."""
    carla_pilot.pose(**locals())
