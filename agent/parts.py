"""What the learned agent can drive without, so that each one's worth can be measured."""

from enum import Enum


class Part(str, Enum):
    RERANKING = "reranking"
    LIDAR = "lidar"
    PREVIOUS_FRAME = "previous-frame"
