"""Any model as a Lightning module: its steps, its optimiser, its running average and its files."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from pilot_core.errors import InputError
from pilot_core.files import write_whole
from policy.model import Batch, Model
from policy.network.image import PerceptionNetwork
from policy.network.layers import in_full_precision
from policy.network.model import DrivingNetwork
from policy.weights import save_model
from training.config import TrainingConfig
from training.data.samples import Sample
from training.metrics import Tallies, finished
from training.presets import is_users
from training.records import BEST_FILE, LAST_FILE, METRICS_FILE, best_epoch

# Shares of all steps. The learning rate rises, holds, and then falls to zero.
WARM_UP_SHARE = 0.04
DECAY_SHARE = 2 / 3
AVERAGE_RAMP_STEPS = 10  # the average has a short memory at first, so the random start fades
ADAM_BETAS = (0.9, 0.98)  # a short memory of squared gradients, as is usual for transformers


class Task(lightning.LightningModule):
    """What is validated and saved is `average`, a running mean of the weights that train."""

    def __init__(
        self, model: Model, config: TrainingConfig, out: Path, is_pretrained: bool
    ) -> None:
        super().__init__()
        self.model = model.train()
        if isinstance(model, DrivingNetwork | PerceptionNetwork):
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Batch norms' statistics are averaged too, unless that would turn a mask's -inf into NaN.
        are_finite = all(buffer.isfinite().all() for buffer in model.buffers())
        self.average = AveragedModel(model, multi_avg_fn=self._blend, use_buffers=are_finite)
        self.average.requires_grad_(False)
        self.history: list[dict[str, float]] = []
        self._config, self._out, self._is_pretrained = config, out, is_pretrained
        self._weights = config.loss_weights_over(model.loss_weights)
        self._tallies, self._steps_in_epoch = Tallies(), 0
        self._forward: Callable[[Batch], Any] = model.__call__
        if torch.cuda.is_available() and model.config.compile_on_gpu:
            self._forward = torch.compile(self._forward, dynamic=False)

    def on_after_batch_transfer(self, batch: Sample, dataloader_idx: int) -> Sample:
        return Sample(self.model.on_device(batch.inputs), batch.labels)

    def training_step(self, batch: Sample) -> Tensor:
        outputs = _in_fp32(self._forward(batch.inputs))
        if self.global_step == 0:  # a fault in them should not show only after a whole epoch
            _metrics(self.model, outputs, batch)
        losses = self._losses(self.model, outputs, batch)
        self._add({f"training_{name}": _once(loss) for name, loss in losses.items()})
        self.log("loss", losses["loss"], prog_bar=True)
        return losses["loss"]

    def on_train_batch_end(self, *_: Any) -> None:
        self.average.update_parameters(self.model)
        self._steps_in_epoch += 1

    def validation_step(self, batch: Sample) -> None:
        model, label = self._averaged_model, next(iter(batch.labels.values()))
        outputs = _in_fp32(model(batch.inputs))
        self._add(_metrics(model, outputs, batch))
        self._add({"loss": len(label) * _once(self._losses(model, outputs, batch)["loss"])})

    def on_train_epoch_end(self) -> None:
        reduce = self.trainer.strategy.reduce
        metrics = finished(
            {name: reduce(pair, reduce_op="sum") for name, pair in self._tallies.items()}
        )
        if not math.isfinite(metrics["training_loss"]):
            raise InputError("The loss is no longer finite. Lower the preset's learning_rate.")
        self._tallies, self._steps_in_epoch = {}, 0
        self.history.append({"epoch": self.current_epoch + 1, **metrics})
        if self.trainer.is_global_zero:
            if self.logger:
                self.logger.log_metrics(
                    {f"epoch/{k}": v for k, v in metrics.items()}, self.global_step
                )
            is_best = best_epoch(self.history) is self.history[-1]
            for name in (LAST_FILE, BEST_FILE) if is_best else (LAST_FILE,):
                save_model(self._averaged_model, self._out / name, is_users(self.model))
            lines = "".join(f"{json.dumps(epoch)}\n" for epoch in self.history)
            write_whole(self._out / METRICS_FILE, lines.encode())

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history
        checkpoint["epoch_so_far"] = self._tallies, self._steps_in_epoch

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]
        self._tallies, self._steps_in_epoch = checkpoint["epoch_so_far"]

    def place(self) -> tuple[int, int]:
        """The epoch, and how many samples of it this device has learned from."""
        return len(self.history), self._steps_in_epoch * self._config.batch_size

    def configure_optimizers(self) -> Any:
        config, groups = self._config, dict[tuple[bool, bool], list[Tensor]]()
        pretrained = set(self.model.pretrained_parameters())
        if self._is_pretrained and isinstance(self.model, DrivingNetwork):
            pretrained |= set(self.model.image.parameters())
        for parameter in self.model.parameters():
            groups.setdefault((parameter in pretrained, parameter.ndim > 1), []).append(parameter)
        settings = [
            {
                "params": parameters,
                "lr": config.learning_rate * (config.pretrained_rate_share if is_slow else 1.0),
                "weight_decay": config.weight_decay if decays else 0.0,
            }
            for (is_slow, decays), parameters in groups.items()
        ]
        optimiser = torch.optim.AdamW(settings, betas=ADAM_BETAS, foreach=True)
        steps = self.trainer.estimated_stepping_batches

        def rate(step: int) -> float:
            return min((step + 1) / (WARM_UP_SHARE * steps), 1.0, (1 - step / steps) / DECAY_SHARE)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    @property
    def _averaged_model(self) -> Model:
        assert isinstance(self.average.module, Model)
        return self.average.module

    def _blend(self, averaged: Sequence[Tensor], current: Sequence[Tensor], count: object) -> None:
        """It is called once for each type of tensor. Blending would round indices down."""
        if averaged[0].is_floating_point() or averaged[0].is_complex():
            ramp = self.global_step / (self.global_step + AVERAGE_RAMP_STEPS)
            get_ema_multi_avg_fn(min(self._config.average_decay, ramp))(averaged, current, count)
        else:
            for kept, latest in zip(averaged, current, strict=True):
                kept.copy_(latest)

    def _losses(self, model: Model, outputs: Any, batch: Sample) -> dict[str, Tensor]:
        with in_full_precision(next(iter(batch.labels.values()))):
            losses = model.losses(outputs, batch.inputs | batch.labels)
        _check_losses(losses, self._config)
        weighted = [self._weights.get(name, 1.0) * loss for name, loss in losses.items()]
        return {**losses, "loss": torch.stack(weighted).sum()}

    def _add(self, tallies: Tallies) -> None:
        for name, pair in tallies.items():
            earlier = self._tallies.get(name)  # on the CPU, if it is from a checkpoint
            self._tallies[name] = pair if earlier is None else earlier.to(pair.device) + pair


@torch.no_grad()
def _metrics(model: Model, outputs: Any, batch: Sample) -> Tallies:
    with in_full_precision(next(iter(batch.labels.values()))):
        tallies = dict(model.metrics(outputs, batch.inputs | batch.labels))
    if not all(isinstance(pair, Tensor) and pair.shape[:1] == (2,) for pair in tallies.values()):
        raise InputError("metrics() must return, by name, tensors of a sum and a count.")
    return tallies


def _check_losses(losses: object, config: TrainingConfig) -> None:
    if not (
        isinstance(losses, dict)
        and losses
        and all(isinstance(loss, Tensor) and not loss.ndim for loss in losses.values())
    ):
        raise InputError(
            'losses() must return scalar tensors by name, as in {"path": error.mean()}.'
        )
    if unknown := sorted(config.loss_weights.keys() - losses.keys()):
        raise InputError(
            f"loss_weights names {unknown[0]}, but the losses are {', '.join(losses)}."
        )


def _in_fp32(outputs: Any) -> Any:
    """Under mixed precision a model's last layer gives BF16, which few losses can take."""

    def widened(tensor: Tensor) -> Tensor:
        return tensor.float() if tensor.is_floating_point() else tensor

    return apply_to_collection(outputs, Tensor, widened, allow_frozen=True)


def _once(value: Tensor) -> Tensor:
    return torch.nn.functional.pad(value.detach()[None], (0, 1), value=1.0)
