"""A training's progress as plain lines, for a log."""

import time
from typing import Any

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback

from pilot_core.progress import Metronome, duration


class ProgressLines(Callback):
    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._lines, self._started_s = Metronome(), time.monotonic()
        self._first_step = trainer.global_step

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        steps, done = trainer.num_training_batches, trainer.global_step
        is_first = done == self._first_step + 1
        if trainer.is_global_zero and (self._lines.is_due() or is_first or batch_idx + 1 == steps):
            line = f"Epoch {trainer.current_epoch + 1} of {trainer.max_epochs}, "
            line += f"step {batch_idx + 1} of {steps}: loss {float(outputs['loss']):.4g}"
            if not is_first and (left := trainer.estimated_stepping_batches - done):
                step_s = (time.monotonic() - self._started_s) / (done - self._first_step)
                line += f", about {duration(left * step_s)} left"
            print(line, flush=True)
