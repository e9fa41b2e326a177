"""Runs a task under Lightning: its data, its devices, its precision and its checkpoint."""

import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import lightning
import torch
from lightning.pytorch.callbacks import Callback, TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from lightning.pytorch.strategies import DDPStrategy
from torch.utils.data import DataLoader

from pilot_core.errors import InputError
from policy.hardware import best_device, has_bfloat16, sharing_cores
from training.checkpoints import Checkpoints, WholeFiles
from training.config import TrainingConfig
from training.data.fresh import FreshSamples, StoredSamples
from training.data.samples import batch_of
from training.data.sampling import EpochSampler
from training.presets import is_users
from training.progress_lines import ProgressLines
from training.records import BOARD_FOLDER, CHECKPOINT_FILE
from training.task import Task

GRADIENT_LIMIT = 5.0  # on the norm, so that one odd batch cannot undo an epoch
MEETING_VARIABLE = "CARLA_PILOT_RENDEZVOUS"
MOST_LOADER_WORKERS = 16  # each holds batches in shared memory
Samples = StoredSamples | FreshSamples


@dataclass(frozen=True)
class Setting:
    out: Path
    seed: int = 0
    devices: int = 1
    loader_workers: int | None = None

    @property
    def workers(self) -> int:
        if self.loader_workers is not None:
            return self.loader_workers
        cores = len(os.sched_getaffinity(0)) // self.devices
        # A CPU that trains needs nearly all of its cores for that.
        return min(
            max(cores - 1 if torch.cuda.is_available() else cores // 6, 1), MOST_LOADER_WORKERS
        )


def is_first_process() -> bool:
    """With several devices, Lightning runs the same command again for each of the others."""
    return os.environ.get("LOCAL_RANK", "0") == "0"


def _without_opencv_threads(_worker: int) -> None:
    """There is a loader for each core already."""
    cv2.setNumThreads(0)


class _LoopbackDdp(DDPStrategy):
    """The processes meet through a file. The usual TCP store listens on every interface."""

    def __init__(self, may_have_unused_parameters: bool) -> None:
        super().__init__(
            cluster_environment=LightningEnvironment(),
            find_unused_parameters=may_have_unused_parameters,
        )
        os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo", MASTER_PORT="1")
        if is_first_process():
            self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            os.environ[MEETING_VARIABLE] = str(Path(self._folder.name, "store"))

    def setup_distributed(self) -> None:
        self.set_world_ranks()
        torch.distributed.init_process_group(
            "nccl" if self.root_device.type == "cuda" else "gloo",
            f"file://{os.environ[MEETING_VARIABLE]}",
            rank=self.global_rank,
            world_size=self.world_size,
        )
        super().setup_distributed()


def fit(
    task: Task,
    config: TrainingConfig,
    training: Samples,
    validation: Samples,
    setting: Setting,
    callbacks: Sequence[Callback] = (),
) -> None:
    """Train, going on from the checkpoint in `setting.out` if there is one."""
    device, out, ranks = best_device(), setting.out, setting.devices
    if device.type == "cuda" and ranks > torch.cuda.device_count():
        raise InputError(f"--devices is {ranks}, but there are {torch.cuda.device_count()} GPUs.")
    if len(training) < config.batch_size * ranks:
        raise InputError(f"The data's {len(training)} samples fill no batch. Lower --batch-size.")
    # These notices are about Lightning's products and internals, or about run.json being there.
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    harmless = "LeafSpec|exists and is not empty|many workers|Grad strides|`srun`"
    # Our sampler does go on from inside an epoch.
    warnings.filterwarnings("ignore", f".*({harmless}|before the epoch ended)")
    torch.backends.cudnn.benchmark = True
    checkpoint, rank = out / CHECKPOINT_FILE, int(os.environ.get("LOCAL_RANK", 0))
    one_node = [] if ranks > 1 else [LightningEnvironment()]  # even under Slurm
    trainer = lightning.Trainer(
        max_epochs=config.epochs,
        accelerator=device.type,
        devices=ranks,
        strategy=_LoopbackDdp(is_users(task.model)) if ranks > 1 else "auto",
        plugins=[WholeFiles(), *one_node],
        use_distributed_sampler=False,
        precision="bf16-mixed" if has_bfloat16(device) else "32-true",
        gradient_clip_val=GRADIENT_LIMIT,
        logger=TensorBoardLogger(out, name=BOARD_FOLDER, version=""),
        callbacks=[
            Checkpoints(out),
            TQDMProgressBar(refresh_rate=10) if sys.stdout.isatty() else ProgressLines(),
            *callbacks,
        ],
        enable_progress_bar=sys.stdout.isatty(),
        enable_model_summary=False,
        num_sanity_val_steps=0,
        log_every_n_steps=min(20, len(training) // (config.batch_size * ranks)),
        limit_val_batches=None if len(validation) >= ranks else 0,
    )
    loading: dict[str, Any] = {
        "batch_size": config.batch_size,
        "collate_fn": batch_of,
        "num_workers": setting.workers,
        "persistent_workers": setting.workers > 0,
        # A spawned worker would have to import the user's model by a name that it does not have.
        "multiprocessing_context": "fork" if setting.workers else None,
        "worker_init_fn": _without_opencv_threads,
        "pin_memory": device.type == "cuda",
    }
    fresh = training.fresh if isinstance(training, FreshSamples) else 0
    sampler = EpochSampler(
        training.situations(), setting.seed, task.place, config.augment, rank, ranks, fresh
    )
    keys = [(index, None) for index in range(rank, len(validation) // ranks * ranks, ranks)]
    try:
        with sharing_cores():
            trainer.fit(
                task,
                DataLoader(training, sampler=sampler, drop_last=True, **loading),
                DataLoader(validation, sampler=keys, **loading),
                ckpt_path=checkpoint if checkpoint.exists() else None,
                weights_only=True,
            )
    except InputError as error:  # from a loader's process, it comes wrapped in its traceback
        raise InputError(str(error).rpartition("InputError: ")[2].strip()) from None
