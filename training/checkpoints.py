"""The state from which a training resumes: saved in one step, and within an epoch too."""

import io
import pickle
import time
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from pilot_core.errors import InputError
from pilot_core.files import PARTIAL_SUFFIX, write_whole
from training.records import CHECKPOINT_FILE, LAST_FILE

SAVES_EVERY_S = 30.0
MOST_TIME_SHARE = 0.02  # a large checkpoint on a slow disk is saved less often
STEPS_PER_LOOK = 10  # at the clock, which several devices must agree on


class WholeFiles(TorchCheckpointIO):
    """Lightning's own saves in the temporary folder, and may then copy over the last good file."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        content = io.BytesIO()
        torch.save(checkpoint, content)
        for left_by_kill in Path(path).parent.glob(f"{CHECKPOINT_FILE}.*{PARTIAL_SUFFIX}"):
            left_by_kill.unlink()
        write_whole(Path(path), content.getvalue(), outlasts_power_cut=True)

    def load_checkpoint(self, path: Any, *arguments: Any, **named: Any) -> dict[str, Any]:
        try:
            return super().load_checkpoint(path, *arguments, **named)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise InputError(
                f"{path} is damaged. Start from its {LAST_FILE} with --init and another --out."
            ) from error


class Checkpoints(ModelCheckpoint):
    def __init__(self, out: Path) -> None:
        self._path = out / CHECKPOINT_FILE
        super().__init__(
            out, self._path.stem, enable_version_counter=False, save_on_train_epoch_end=True
        )
        self._due_s = time.monotonic() + SAVES_EVERY_S

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int
    ) -> None:
        """Here the step before is wholly done, with its schedule and its running average."""
        # Lightning would take a checkpoint from before the last batch for one from after it.
        is_inside = 0 < batch_idx < trainer.num_training_batches - 1
        if not is_inside or batch_idx % STEPS_PER_LOOK:
            return
        if trainer.strategy.broadcast((began_s := time.monotonic()) > self._due_s):
            trainer.save_checkpoint(self._path, weights_only=False)
            took_s = time.monotonic() - began_s
            self._due_s = time.monotonic() + max(SAVES_EVERY_S, took_s / MOST_TIME_SHARE)
