"""Trains a network with Lightning, and writes its weights after every epoch."""

import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from torch import Tensor
from torch.utils.data import DataLoader, Subset, WeightedRandomSampler

from planner.errors import InputError
from policy.network.model import DrivingNetwork, Outputs
from policy.weights import save_network
from training.config import TrainingConfig
from training.losses import WEIGHTS, driving_losses, open_loop_metrics
from training.samples import Sample, Samples

WEIGHTS_FILE = "weights.safetensors"
WARM_UP_SHARE = 0.04
GRADIENT_LIMIT = 5.0


class DrivingTask(lightning.LightningModule):
    def __init__(self, network: DrivingNetwork, config: TrainingConfig, out: Path) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._config, self._out = config, out

    def forward(self, sample: Sample) -> tuple[Outputs, Tensor]:
        with torch.no_grad():
            previous = self.network.encoder(sample.previous_pictures, sample.previous_lidar)
        # Autocast would reuse the weight copies made above, which carry no gradient.
        torch.clear_autocast_cache()
        frame = self.network.encoder(sample.pictures, sample.lidar)
        outputs = self.network(frame, previous.bev, sample.history, sample.motion, sample.targets_m)
        return outputs, frame.signal_logits

    def training_step(self, sample: Sample) -> Tensor:
        outputs, cell_logits = self(sample)
        losses = driving_losses(outputs, cell_logits, sample)
        total = torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum()
        self.log_dict({f"loss/{name}": loss for name, loss in losses.items()})
        self.log("loss/total", total, prog_bar=True)
        return total

    def validation_step(self, sample: Sample) -> None:
        metrics = open_loop_metrics(self(sample)[0], sample)
        self.log_dict(
            {f"validation/{k}": v for k, v in metrics.items()}, batch_size=len(sample.signal)
        )

    def on_train_epoch_end(self) -> None:
        save_network(self.network, self._out / WEIGHTS_FILE)

    def configure_optimizers(self) -> Any:
        parameters, config = list(self.parameters()), self._config
        groups = [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": config.weight_decay},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        optimiser = torch.optim.AdamW(groups, config.learning_rate, betas=(0.9, 0.98), foreach=True)
        steps = self.trainer.estimated_stepping_batches

        def rate(step: int) -> float:
            return min((step + 1) / (WARM_UP_SHARE * steps), 1.0, 1.5 * (1 - step / steps))

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


class _EpochSampler(WeightedRandomSampler):
    """Draws the same samples in an epoch whether or not the run was resumed before it."""

    def __init__(self, samples: Samples, seed: int) -> None:
        super().__init__(samples.weights.tolist(), len(samples))
        self._seed, self._epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __iter__(self) -> Iterator[int]:
        self.generator = torch.Generator().manual_seed(self._seed * 1000 + self._epoch)
        return super().__iter__()


def _has_bfloat16() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool({"avx512_bf16", "amx_bf16"} & set(Path("/proc/cpuinfo").read_text().split()))


def fit(
    network: DrivingNetwork,
    config: TrainingConfig,
    training: Samples,
    validation: Samples,
    out: Path,
    seed: int,
    loader_workers: int,
) -> dict[str, float]:
    """Train, resuming after the last whole epoch in `out`. Returns the last validation metrics."""
    if len(training) < config.batch_size:
        raise InputError(
            f"The data has {len(training)} samples, fewer than one batch of {config.batch_size}."
        )
    # These notices are about Lightning's products and internals, or about run.json being there.
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*(LeafSpec|exists and is not empty)")
    checkpoint = out / "resume.ckpt"
    trainer = lightning.Trainer(
        max_epochs=config.epochs,
        devices=1,
        precision="bf16-mixed" if _has_bfloat16() else "32-true",
        gradient_clip_val=GRADIENT_LIMIT,
        logger=TensorBoardLogger(out, name="tensorboard", version=""),
        callbacks=[
            ModelCheckpoint(
                out, checkpoint.stem, enable_version_counter=False, save_on_train_epoch_end=True
            ),
            TQDMProgressBar(refresh_rate=20),
        ],
        enable_model_summary=False,
        num_sanity_val_steps=0,
        log_every_n_steps=min(20, len(training) // config.batch_size),
        limit_val_batches=None if len(validation) else 0,
    )
    sampler = _EpochSampler(training, seed)
    batches = DataLoader(
        training, config.batch_size, sampler=sampler, num_workers=loader_workers, drop_last=True
    )
    # Mixed once, so that every batch's metrics cover a spread of situations.
    order = torch.randperm(len(validation), generator=torch.Generator().manual_seed(0)).tolist()
    checks = DataLoader(Subset(validation, order), config.batch_size, num_workers=loader_workers)
    resume = checkpoint if checkpoint.exists() else None
    trainer.fit(
        DrivingTask(network, config, out), batches, checks, ckpt_path=resume, weights_only=True
    )
    logged = trainer.callback_metrics.items()
    return {
        k.removeprefix("validation/"): float(v) for k, v in logged if k.startswith("validation/")
    }
