from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import carla_pilot
from carla_pilot.choices import Stage
from carla_pilot.cli import options


def train(
    out: Annotated[Path, Option(help="Gets weights.safetensors. Use it again to resume.")],
    datasets: Annotated[
        list[Path] | None, Argument(help="Made by collect or pose, or in SimLingo's layout.")
    ] = None,
    preset: options.PresetName = "small",
    model: options.ModelName = None,
    set: options.Changes = None,
    stage: Stage = Stage.driving,
    backbone: options.Backbone = None,
    epochs: Annotated[int | None, Option(min=1, show_default="the preset's")] = None,
    batch_size: Annotated[int | None, Option(min=1, show_default="the preset's")] = None,
    init: Annotated[Path | None, Option(help="Weights of either stage to start from.")] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the run in --out, and fail if there is none.")
    ] = False,
    seed: options.Seed = 0,
    devices: Annotated[int, Option(min=1, help="GPUs, or else CPU processes, under DDP.")] = 1,
    loader_workers: Annotated[
        int | None, Option(min=0, help="For each device.", show_default="by the cores")
    ] = None,
    cache: Annotated[
        Path | None, Option(help="For prepared labels.", show_default="in each dataset")
    ] = None,
    fresh: Annotated[
        int, Option(min=0, help="Samples in each epoch from new episodes, with no disk.")
    ] = 0,
    fresh_posed: Annotated[int, Option(min=0, help="The same, of posed frames.")] = 0,
    town: options.EpisodeTowns = None,
    family: options.Families = None,
    maps: options.Maps = None,
) -> None:
    """Pretrain perception, or train a policy on the expert's plans."""
    weights = carla_pilot.train(**locals())
    from training.loop import is_first_process
    from training.records import best_epoch, read_epochs

    if is_first_process():
        best = best_epoch(read_epochs(out))
        shown = {k: v for k, v in best.items() if "training_" not in k or k == "training_loss"}
        print("", *(f"{name}: {value:.4g}" for name, value in shown.items()), sep="\n")
        print(f"Weights: {weights}")
