"""The presets' networks with their losses and metrics, which makes them models that can train."""

from types import MappingProxyType

from torch import Tensor

from policy.model import Batch
from policy.network.image import Perceived, PerceptionNetwork
from policy.network.model import DrivingNetwork
from policy.network.outputs import Outputs
from training.data.samples import DrivingLabels
from training.losses import driving, perception
from training.metrics import Tallies, driving_tallies, perception_tallies


class PresetModel(DrivingNetwork):
    """The network that a preset describes. Subclass it to add a loss or a reranking cost.

    A subclass that adds no parameter can use a preset's weights, such as the shipped ones.
    """

    loss_weights = MappingProxyType(driving.DRIVING_WEIGHTS)

    def losses(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        return driving.driving_losses(outputs, DrivingLabels.of(batch), self.config.extent)

    def metrics(self, outputs: Outputs, batch: Batch) -> Tallies:
        return driving_tallies(outputs, DrivingLabels.of(batch), self.config.extent)


class PerceptionModel(PerceptionNetwork):
    loss_weights = MappingProxyType(perception.PERCEPTION_WEIGHTS)

    def losses(self, outputs: Perceived, batch: Batch) -> dict[str, Tensor]:
        return perception.perception_losses(outputs, batch["semantics"], batch["depth_m"])

    def metrics(self, outputs: Perceived, batch: Batch) -> Tallies:
        return perception_tallies(outputs, batch["semantics"], batch["depth_m"])


def is_users(model: object) -> bool:
    return type(model) not in (PresetModel, PerceptionModel)
