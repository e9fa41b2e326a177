import json
import shutil
from contextlib import nullcontext
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from carla_pilot.cli import options
from pilot_core.errors import InputError


class Stage(str, Enum):
    perception = "perception"
    driving = "driving"


def train(
    datasets: Annotated[list[Path], Argument(help="Made by collect, or in SimLingo's layout.")],
    out: Annotated[Path, Option(help="Gets weights.safetensors. Use it again to resume.")],
    preset: options.PresetName = "small",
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
) -> None:
    """Pretrain perception, or train a policy on the expert's plans."""
    if not find_spec("lightning"):
        raise InputError("Training needs the `train` extra, as in: pip install '.[train]'")
    from carla_pilot.runs.driving import sha256
    from pilot_eval.runs.run_folder import claim_folder
    from policy.network.model import DrivingNetwork
    from training import loop, start
    from training.data import sources
    from training.task import BEST_FILE, Task

    chosen, has_begun = options.read_preset(preset, backbone), (out / loop.CHECKPOINT_FILE).exists()
    if resume and init:
        raise InputError("--resume goes on with a run, and --init starts one. Give only one.")
    if resume and not has_begun:
        raise InputError(f"{out} has no {loop.CHECKPOINT_FILE}, so there is nothing to resume.")
    if not (
        config := chosen.driving
        if stage == Stage.driving
        else chosen.policy.scene and chosen.perception
    ):
        raise InputError(f"The preset {preset} has no perception stage.")
    given = {"epochs": epochs, "batch_size": batch_size}
    config = config.model_copy(update={name: value for name, value in given.items() if value})
    opened = [sources.open_dataset(f.resolve(), options.read_rig("simlingo")) for f in datasets]
    policy = sources.fitted_to(opened, chosen.policy)
    network, is_pretrained = start.starting_network(policy, stage == Stage.driving, init, seed)
    origin: dict[str, Any] = {
        "init_sha256": sha256(init) if init else None,
        "is_pretrained": is_pretrained,
    }
    origin["init_knows"] = sorted(getattr(network, "trained_labels", ()))
    if resume:
        origin = {key: json.loads((out / "run.json").read_bytes())[key] for key in origin}
    training: loop.Samples
    validation: loop.Samples
    if isinstance(network, DrivingNetwork):
        network.trained_labels = frozenset(origin["init_knows"])
        training, validation = start.driving_samples(
            opened, network, config.validation_share, cache
        )
    else:
        training, validation = start.perception_samples(
            opened, policy, config.validation_share, cache
        )
    description = {
        "stage": stage.value,
        "policy": policy.model_dump(mode="json"),
        "training": config.model_dump(mode="json"),
        "datasets": [str(dataset.root) for dataset in opened],
        "samples": [len(training), len(validation)],
        "seed": seed,
        "devices": devices,
        **origin,
    }
    task, is_first = (
        Task(network, config, out, bool(origin["is_pretrained"])),
        loop.is_first_process(),
    )
    with claim_folder(out, description) if is_first else nullcontext():
        if is_first:
            verb = "Resuming the training" if has_begun else "Training"
            print(
                f"{verb} on {len(training)} samples, validating on {len(validation)}.", flush=True
            )
        setting = loop.Setting(out, seed, devices, loader_workers)
        try:
            loop.fit(task, config, training, validation, setting)
        except InputError:
            if is_first and not (
                has_begun or task.history
            ):  # so that the corrected command is no other run
                shutil.rmtree(out / loop.BOARD_FOLDER, ignore_errors=True)
                (out / "run.json").unlink()
            raise
    if is_first:
        shown = {k: v for k, v in task.best.items() if "training_" not in k or k == "training_loss"}
        print("", *(f"{name}: {value:.4g}" for name, value in shown.items()), sep="\n")
        print(f"Weights: {out / BEST_FILE}")
