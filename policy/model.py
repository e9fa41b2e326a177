"""The interface between a network and the rest: the trainer, the weights files and the agent."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pilot_core.errors import InputError
from planner.plan import Plan
from planner.prediction import Prediction
from policy.config import PolicyConfig
from policy.lights import SeenLight
from policy.observation import Observation

Batch = dict[str, Tensor]


class Model(nn.Module):
    """A driving network. Subclass it, and write `inputs`, `forward`, `prediction` and `losses`.

    The constructor gets the configuration, whose `rig` describes the sensors. It also gets each
    entry of the setting `policy.model` as a keyword.
    """

    history_s: float = 0.0
    """If above zero, `Observation.previous` is the observation from this long before."""

    loss_weights: Mapping[str, float] = MappingProxyType({})
    """By the names that `losses` returns. One that is not here has the weight 1."""

    def __init__(self, config: PolicyConfig) -> None:
        super().__init__()
        self.config = config

    def inputs(self, observation: Observation) -> Mapping[str, np.ndarray | Tensor]:
        """What the network reads of one observation, without a batch axis.

        Training and driving both call it. Arrays whose shapes differ within a batch are padded
        with zeros, and 64-bit floats become 32-bit ones.
        """
        raise NotImplementedError

    def forward(self, batch: Batch) -> Any:
        """Takes the inputs, with a batch axis and on the device. The labels are not among them."""
        raise NotImplementedError

    def prediction(self, outputs: Any) -> Prediction:
        """The plans to choose among, from what `forward` returned for a batch of one."""
        raise NotImplementedError

    def losses(self, outputs: Any, batch: Batch) -> Mapping[str, Tensor]:
        """Scalars, by name. Here `batch` has the labels too, such as `waypoints_m`."""
        raise NotImplementedError

    def costs(self, plan: Plan, observation: Observation) -> Mapping[str, float]:
        """Further costs of a candidate, by name. Each is taken off its score in reranking."""
        return {}

    def metrics(self, outputs: Any, batch: Batch) -> Mapping[str, Tensor]:
        """Validation figures, each as a tensor of a sum and a count, so that batches add up."""
        return {}

    def lights(self, picture: np.ndarray, fov_deg: float) -> list[SeenLight]:
        """The lit traffic lights in an RGB picture of any size, for `bench unreal --lights`."""
        raise InputError(f"{type(self).__name__} has no method `lights`, so it finds none.")

    def pretrained_parameters(self) -> Iterable[Tensor]:
        """These learn more slowly, at the setting `pretrained_rate_share` of the rate."""
        return ()

    def on_device(self, batch: Batch) -> Batch:
        """Work on a batch's inputs that is cheaper on a GPU, and that is never compiled."""
        return batch


def as_tensors(arrays: Mapping[str, np.ndarray | Tensor]) -> Batch:
    tensors = {}
    for name, value in arrays.items():
        if isinstance(value, Tensor):
            tensor = value
        else:  # torch takes neither a reversed view nor a read-only array
            tensor = torch.from_numpy(np.require(value, requirements=["C", "W"]))
        tensors[name] = tensor.float() if tensor.dtype == torch.float64 else tensor
    return tensors
