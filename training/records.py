"""The files that a training leaves in its folder."""

import json
from pathlib import Path

BEST_FILE = "weights.safetensors"
LAST_FILE = "last.safetensors"
METRICS_FILE = "metrics.jsonl"
CHECKPOINT_FILE = "resume.ckpt"
BOARD_FOLDER = "tensorboard"
Epoch = dict[str, float]


def read_epochs(out: Path) -> list[Epoch]:
    return [json.loads(line) for line in (out / METRICS_FILE).read_bytes().splitlines()]


def best_epoch(epochs: list[Epoch]) -> Epoch:
    """The one with the lowest validation loss, or the last if nothing is held out."""
    return min(reversed(epochs), key=lambda epoch: epoch.get("loss", 0.0))
