"""What differs between the two stages: how a batch goes through a network, and what is measured."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from planner.bev import BevExtent
from policy.config import PolicyConfig
from policy.network.model import DrivingNetwork, Frames, Outputs
from policy.weights import Network
from training import metrics
from training.data.samples import DrivingSample
from training.losses import driving, perception


class Stage(NamedTuple):
    forward: Callable[[Any, Any], Any]  # takes a network and a batch
    losses: Callable[[Any, Any], dict[str, Tensor]]  # these two take its outputs and the batch
    tallies: Callable[[Any, Any], metrics.Tallies]
    weights: Mapping[str, float]


def drive_batch(network: DrivingNetwork, sample: DrivingSample) -> Outputs:
    frames = None
    if network.config.scene:
        geometry = network.encoder.geometry()
        with torch.no_grad(), _without_weight_cache(sample.motion):
            previous = network.encoder(sample.pictures[:, 1], sample.voxels[:, 1], geometry)
        current = network.encoder(sample.pictures[:, 0], sample.voxels[:, 0], geometry)
        frames = Frames(current, previous, sample.history)
    outputs: Outputs = network(frames, sample.motion, sample.targets_m, with_auxiliary=True)
    return outputs


def _without_weight_cache(like: Tensor) -> torch.autocast:
    """Autocast would reuse the weight copies made here, which carry no gradient."""
    device = like.device.type
    return torch.autocast(
        device, torch.bfloat16, torch.is_autocast_enabled(device), cache_enabled=False
    )


def _extent(config: PolicyConfig) -> BevExtent | None:
    return config.scene.extent if config.scene else None


def stage_of(network: Network) -> Stage:
    if isinstance(network, DrivingNetwork):
        extent = _extent(network.config)
        return Stage(
            drive_batch,
            lambda outputs, sample: driving.driving_losses(outputs, sample, extent),
            lambda outputs, sample: metrics.driving_tallies(outputs, sample, extent),
            driving.WEIGHTS,
        )
    return Stage(
        lambda network, sample: network(sample.picture),
        lambda seen, sample: perception.perception_losses(seen, sample.semantics, sample.depth_m),
        metrics.perception_tallies,
        perception.WEIGHTS,
    )
