import json
import shutil
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Argument, Option

from carla_pilot import lookup
from carla_pilot.cli import options
from pilot_core.errors import InputError
from pilot_sim.towns import Towns

bench = typer.Typer(help="Measure speed, and fidelity to CARLA.", no_args_is_help=True)


class BenchPart(str, Enum):
    speed = "speed"
    start = "start"
    memory = "memory"
    scale = "scale"
    endurance = "endurance"


@bench.command()
def sim(
    part: Annotated[
        list[BenchPart] | None,
        Option(help="Repeat it for several.", show_default="all but endurance"),
    ] = None,
    maps: options.Maps = None,
    town: str = "Town01",
    ticks: Annotated[int, Option(min=1, max=1500, help="In each timed run.")] = 1000,
    as_json: options.AsJson = False,
) -> None:
    """Time the embedded server on one core, with 20 cars, through the official client."""
    from pilot_eval.guard import guarded_environment
    from pilot_eval.runs.processes import ONE_THREAD, child, module_command
    from pilot_sim.world.town import Town

    if not find_spec("embreex"):
        raise InputError("`bench` needs the `bench` extra, as in: pip install '.[bench]'")
    path = Towns(lookup.map_folders(maps)).file(town)
    Town(path)  # refuses a broken file
    parts = [p.value for p in part or BenchPart if part or p != BenchPart.endurance]
    with TemporaryDirectory() as folder:
        out, log = Path(folder, "figures.json"), Path(folder, "log")
        command = module_command("carla_pilot.bench.server", out, path, ticks, *parts)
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


@bench.command()
def policy(
    preset: options.PresetName = "small",
    backbone: options.Backbone = None,
    weights: Annotated[Path | None, Option(show_default="random ones, which cost the same")] = None,
    steps: Annotated[int | None, Option(min=1, show_default="3 for a ViT on a CPU, or 50")] = None,
    threads: Annotated[int, Option(min=1)] = 1,
    as_json: options.AsJson = False,
) -> None:
    """Time one plan, from the cameras' pictures to the chosen candidate, and count its FLOPs."""
    import cv2
    import torch

    from carla_pilot.bench.policy import measure, random_backbone
    from policy.network.model import DrivingNetwork
    from policy.weights import load_model

    torch.manual_seed(0)
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    config = lookup.read_preset(preset, backbone).policy
    network = load_model(weights) if weights else DrivingNetwork(config, random_backbone)
    assert isinstance(network, DrivingNetwork)
    scene = network.config.scene
    is_slow = scene and scene.image.frozen_backbone and not torch.cuda.is_available()
    figures = measure(network, steps or (3 if is_slow else 50))
    _show({"weights": str(weights or f"random, for {preset}"), **figures}, as_json)


@bench.command()
def train(
    datasets: Annotated[list[Path], Argument(help="Made by collect.")],
    preset: options.PresetName = "small",
    backbone: options.Backbone = None,
    steps: Annotated[int, Option(min=1)] = 30,
    copies: Annotated[int, Option(min=1, help="Make the dataset this many times as large.")] = 1,
    as_json: options.AsJson = False,
) -> None:
    """Time steps of the driving stage, from random weights, and measure its memory."""
    if not find_spec("lightning"):
        raise InputError("Training needs the `train` extra, as in: pip install '.[train]'")
    from carla_pilot.bench.policy import random_backbone
    from carla_pilot.bench.training import measure
    from training.data.sources import fitted_to, open_dataset
    from training.presets import PresetModel

    chosen = lookup.read_preset(preset, backbone)
    opened = [open_dataset(folder, lookup.read_rig("simlingo")) for folder in datasets]
    network = PresetModel(fitted_to(opened, chosen.policy, PresetModel), random_backbone)
    _show(measure(network, chosen.driving, opened, steps, copies), as_json)


@bench.command()
def loop(as_json: options.AsJson = False) -> None:
    """Time eval, collect and score as whole commands, in a small town and in Town12."""
    from carla_pilot.bench.loop import measure, measure_large_town

    Towns(lookup.map_folders(None)).file("Town12")  # here, where a download can show progress
    _show(measure() | measure_large_town(), as_json)


@bench.command()
def episodes(
    town: str = "Town10HD",
    against: Annotated[
        Path | None,
        Option(help="Another install's carla-pilot, whose collect to time.", show_default="this"),
    ] = None,
    steps: Annotated[int, Option(min=100, help="For each kind of work.")] = 4000,
    endurance: Annotated[int, Option(min=0, help="Steps over which to watch the memory.")] = 0,
    maps: options.Maps = None,
    as_json: options.AsJson = False,
) -> None:
    """Time episodes and posed frames in CPU time, beside collect through a server."""
    if not find_spec("gymnasium"):
        raise InputError("This needs the `gym` extra, as in: pip install '.[gym]'")
    if against and not shutil.which(against):
        raise InputError(f"--against must be a program, and {against} is not one.")
    from carla_pilot.bench.episodes import measure

    _show(measure(town, maps or [], against, steps, endurance), as_json)


@bench.command()
def unreal(
    lights: Annotated[
        Path | None, Option(metavar="DIR", help="Labelled pictures, in YOLO's layout.")
    ] = None,
    drive: Annotated[Path | None, Option(metavar="DIR", help="The recorded Town01 drive.")] = None,
    weights: options.Weights = None,
    model: options.ModelName = None,
    fov: Annotated[
        float, Option(min=10, max=150, help="Of the labelled pictures, in degrees across.")
    ] = 90.0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write pictures of the mistakes and the drive.")
    ] = None,
    maps: options.Maps = None,
    as_json: options.AsJson = False,
) -> None:
    """Test any weights on pictures that were recorded from Unreal CARLA."""
    if not (lights or drive):
        raise InputError("Give --lights, --drive or both.")
    from carla_pilot.bench.unreal.drive import measure_drive
    from carla_pilot.bench.unreal.lights import measure_lights
    from data_collection.unreal.town01_drive import DRIVE_TOWN, Town01Drive
    from data_collection.unreal.yolo import YoloFolder
    from leaderboard_configs import SHIPPED_WEIGHTS
    from policy.hardware import best_device
    from policy.model_files import ModelFile
    from policy.weights import load_model

    pictures, recording = lights and YoloFolder(lights), drive and Town01Drive(drive)
    network = load_model(weights or SHIPPED_WEIGHTS, ModelFile.find(model) if model else None)
    network.to(best_device()).eval()
    figures: dict[str, object] = {}
    with redirect_stdout(sys.stderr):  # progress, which must stay out of the JSON
        if pictures:
            figures |= measure_lights(network, pictures, fov, out)
        if recording:
            town_file = Towns(lookup.map_folders(maps)).file(DRIVE_TOWN)
            figures |= measure_drive(network, recording, town_file, out)
    _show(figures, as_json)


def _show(figures: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    for name, value in figures.items():
        print(f"{name:<34}{value:.4g}" if isinstance(value, float) else f"{name:<34}{value}")
