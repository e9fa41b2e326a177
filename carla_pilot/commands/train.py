from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from carla_pilot import options
from planner.errors import InputError


def train(
    datasets: Annotated[list[Path], Argument(help="Folders written by collect.")],
    out: Annotated[Path, Option(help="Gets weights.safetensors. Use it again to resume.")],
    preset: options.PresetName = "small",
    epochs: Annotated[int | None, Option(min=1, show_default="the preset's")] = None,
    init: Annotated[Path | None, Option(help="Weights to start from.")] = None,
    seed: options.Seed = 0,
    loader_workers: Annotated[int, Option(min=0, help="Processes that read the data.")] = 0,
) -> None:
    """Train a policy on the expert's plans."""
    if not find_spec("lightning"):
        raise InputError("Training needs the `train` extra, as in: pip install '.[train]'")

    import torch

    from carla_pilot.driving import sha256
    from evaluation.run_folder import claim_folder
    from policy.network.model import DrivingNetwork
    from policy.weights import load_network
    from training.loop import WEIGHTS_FILE, fit
    from training.samples import load_samples

    chosen = options.read_preset(preset)
    config = chosen.training.model_copy(update={"epochs": epochs or chosen.training.epochs})
    torch.manual_seed(seed)
    network = load_network(init) if init else DrivingNetwork(chosen.policy)
    if network.config != chosen.policy:
        raise InputError(f"{init} holds another network than the preset {preset}.")
    training, validation = load_samples(datasets, chosen.policy, config.validation_share)
    description: dict[str, object] = {
        "policy": chosen.policy.model_dump(mode="json"),
        "training": config.model_dump(mode="json"),
        "datasets": [str(folder.resolve()) for folder in datasets],
        "samples": [len(training), len(validation)],
        "init_sha256": sha256(init) if init else None,
        "seed": seed,
    }
    with claim_folder(out, description):
        print(f"Training on {len(training)} samples, validating on {len(validation)}.")
        metrics = fit(network, config, training, validation, out, seed, loader_workers)
    for name, value in metrics.items():
        print(f"{name}: {value:.3f}")
    print(f"Weights: {out / WEIGHTS_FILE}")
