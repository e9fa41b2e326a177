"""The whole network."""

from typing import NamedTuple

from torch import Tensor, nn

from policy.config import PolicyConfig
from policy.network.decoder import BevDecoder
from policy.network.encoder import EncodedFrame, FrameEncoder
from policy.network.planner import Planner, Proposals


class Outputs(NamedTuple):
    proposals: Proposals
    field_logits: Tensor


class DrivingNetwork(nn.Module):
    """Call `encoder` once for each frame; the network itself plans from two encoded frames."""

    def __init__(self, config: PolicyConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = FrameEncoder(config)
        self.decoder = BevDecoder(config)
        self.planner = Planner(config, self.encoder.summary_channels)

    def forward(
        self,
        frame: EncodedFrame,
        previous_bev: Tensor,
        history: Tensor,
        motion: Tensor,
        targets_m: Tensor,
    ) -> Outputs:
        bev = self.decoder(frame.bev, previous_bev, history, targets_m)
        return Outputs(self.planner(bev, frame.signal_summary, motion, targets_m), bev.field_logits)
