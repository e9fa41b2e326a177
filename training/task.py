"""A stage as a Lightning module: its steps, its optimiser, its running average and its files."""

import copy
import json
import math
from pathlib import Path
from typing import Any

import lightning
import torch
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from pilot_core.errors import InputError
from policy.network.layers import in_full_precision
from policy.weights import Network, save_network
from training.config import TrainingConfig
from training.data.samples import DrivingSample, with_voxel_grids
from training.metrics import Tallies, finished
from training.stages import stage_of

BEST_FILE = "weights.safetensors"
LAST_FILE = "last.safetensors"
METRICS_FILE = "metrics.jsonl"
WARM_UP_SHARE = 0.04
DECAY_SHARE = 2 / 3
AVERAGE_RAMP_STEPS = 10


class Task(lightning.LightningModule):
    """What is validated and saved is `average`, a running mean of the weights that train."""

    def __init__(
        self, network: Network, config: TrainingConfig, out: Path, is_pretrained: bool
    ) -> None:
        super().__init__()
        self.network: Network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.history: list[dict[str, float]] = []
        self._config, self._out, self._is_pretrained = config, out, is_pretrained
        self._stage, self._tallies = stage_of(network), Tallies()
        self._forward = self._stage.forward
        if torch.cuda.is_available() and network.config.compile_on_gpu:
            self._forward = torch.compile(self._forward, dynamic=False)

    def on_train_start(self) -> None:
        self._averaged = _floats(self.average), _floats(self.network)  # now on their device

    def on_after_batch_transfer(self, batch: Any, dataloader_idx: int) -> Any:
        is_driving = isinstance(batch, DrivingSample)
        return with_voxel_grids(batch, self.network.config) if is_driving else batch

    def training_step(self, batch: Any) -> Tensor:
        losses = self._losses(self._forward(self.network, batch), batch)
        self._add({f"training_{name}": _once(loss) for name, loss in losses.items()})
        self.log("loss", losses["loss"], prog_bar=True)
        return losses["loss"]

    def on_train_batch_end(self, *_: Any) -> None:
        decay = min(
            self._config.average_decay, self.global_step / (self.global_step + AVERAGE_RAMP_STEPS)
        )
        with torch.no_grad():
            get_ema_multi_avg_fn(decay)(*self._averaged, None)

    def validation_step(self, batch: Any) -> None:
        outputs = self._stage.forward(self.average, batch)
        with in_full_precision(batch[0]):
            self._add(self._stage.tallies(outputs, batch))
        self._add({"loss": len(batch[0]) * _once(self._losses(outputs, batch)["loss"])})

    def on_train_epoch_end(self) -> None:
        reduce = self.trainer.strategy.reduce
        metrics = finished(
            {name: reduce(pair, reduce_op="sum") for name, pair in self._tallies.items()}
        )
        if not math.isfinite(metrics["training_loss"]):
            raise InputError("The loss is no longer finite. Lower the preset's learning_rate.")
        self._tallies = {}
        self.history.append({"epoch": self.current_epoch + 1, **metrics})
        if self.trainer.is_global_zero:
            if self.logger:
                self.logger.log_metrics(
                    {f"epoch/{k}": v for k, v in metrics.items()}, self.global_step
                )
            save_network(self.average, self._out / LAST_FILE)
            if self.best is self.history[-1]:
                save_network(self.average, self._out / BEST_FILE)
            lines = "".join(f"{json.dumps(epoch)}\n" for epoch in self.history)
            (self._out / METRICS_FILE).write_text(lines, encoding="utf-8")

    @property
    def best(self) -> dict[str, float]:
        """The epoch with the lowest validation loss, or the last if nothing is held out."""
        return min(reversed(self.history), key=lambda epoch: epoch.get("loss", 0.0))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]

    def configure_optimizers(self) -> Any:
        config, groups = self._config, dict[tuple[bool, bool], list[Tensor]]()
        pretrained = set(self.network.image.parameters()) if self._is_pretrained else set()
        for parameter in self.network.parameters():
            groups.setdefault((parameter in pretrained, parameter.ndim > 1), []).append(parameter)
        settings = [
            {
                "params": parameters,
                "lr": config.learning_rate * (config.pretrained_rate_share if is_slow else 1.0),
                "weight_decay": config.weight_decay if decays else 0.0,
            }
            for (is_slow, decays), parameters in groups.items()
        ]
        optimiser = torch.optim.AdamW(settings, betas=(0.9, 0.98), foreach=True)
        steps = self.trainer.estimated_stepping_batches

        def rate(step: int) -> float:
            return min((step + 1) / (WARM_UP_SHARE * steps), 1.0, (1 - step / steps) / DECAY_SHARE)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def _losses(self, outputs: Any, batch: Any) -> dict[str, Tensor]:
        with in_full_precision(batch[0]):
            losses = self._stage.losses(outputs, batch)
        weighted = [self._stage.weights[name] * loss for name, loss in losses.items()]
        return {"loss": torch.stack(weighted).sum(), **losses}

    def _add(self, tallies: Tallies) -> None:
        for name, pair in tallies.items():
            self._tallies[name] = self._tallies[name] + pair if name in self._tallies else pair


def _once(value: Tensor) -> Tensor:
    return torch.nn.functional.pad(value.detach()[None], (0, 1), value=1.0)


def _floats(network: Network) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
