"""The network and the samples that a training run starts with."""

from pathlib import Path

import torch

from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import InputError
from policy.config import PolicyConfig
from policy.network.image import PerceptionNetwork
from policy.network.model import DrivingNetwork
from policy.weights import Network, load_any_stage
from training.data import sources
from training.data.cache import cached_routes
from training.data.samples import DrivingSamples, PerceptionSamples


def starting_network(
    config: PolicyConfig, is_driving: bool, init: Path | None, seed: int
) -> tuple[Network, bool]:
    """Also says whether its image encoder is from the perception stage, and so learns slowly."""
    torch.manual_seed(seed)
    network = DrivingNetwork(config) if is_driving else PerceptionNetwork(config)
    if isinstance(network, DrivingNetwork):
        network.trained_labels = frozenset()
    if not init:
        return network, False
    earlier = load_any_stage(init)
    scenes = earlier.config.scene, config.scene
    if type(earlier) is type(network):
        if changed := [
            k for k in ("rig", "scene", "planner") if dict(earlier.config)[k] != dict(config)[k]
        ]:
            raise InputError(f"{init} differs from this preset and data in its {changed[0]}.")
        earlier.config = config
        return earlier, False
    if not is_driving:
        raise InputError(f"{init} is from the driving stage, which comes after this one.")
    if not (scenes[0] and scenes[1] and scenes[0].image == scenes[1].image):
        raise InputError(f"{init} has another image encoder than this preset.")
    network.image.load_state_dict(earlier.image.state_dict())
    return network, True


def driving_samples(
    datasets: list[DatasetFolder],
    network: DrivingNetwork,
    validation_share: float,
    cache: Path | None,
) -> tuple[DrivingSamples, DrivingSamples]:
    training, validation = sources.split(sources.usable_routes(datasets, cache), validation_share)
    cached = cached_routes(training + validation, network.config, cache)
    network.trained_labels = network.trained_labels.union(
        *(route.optional_labels for route in cached[: len(training)])
    )
    return (
        DrivingSamples(cached[: len(training)], network.config),
        DrivingSamples(cached[len(training) :], network.config),
    )


def perception_samples(
    datasets: list[DatasetFolder], config: PolicyConfig, validation_share: float, cache: Path | None
) -> tuple[PerceptionSamples, PerceptionSamples]:
    for dataset in datasets:
        if not {"depth", "semantics"} <= set(dataset.manifest.labels):
            raise InputError(
                f"{dataset.root} lacks the labels for this stage. Collect with --label depth "
                "--label semantics."
            )
    sides = sources.split(sources.usable_routes(datasets, cache), validation_share)
    training, validation = (
        PerceptionSamples([route for _, route in side], config) for side in sides
    )
    return training, validation
