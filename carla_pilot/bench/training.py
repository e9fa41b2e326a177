"""The speed and the memory of the real training loop on a dataset."""

import os
import time
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, Trainer

from data_collection.dataset.store import DatasetFolder
from training import loop, start
from training.config import TrainingConfig
from training.data.samples import DrivingSamples
from training.presets import PresetModel
from training.task import Task

WARM_UP_STEPS = 5  # in which kernels are chosen and compiled


class _Stopwatch(Callback):
    def __init__(self, steps: int) -> None:
        self._steps, self._ended_s = steps, 0.0
        self.spans_s: list[tuple[float, float]] = []  # waiting for a batch, and the whole step
        self.memory_mb = 0.0

    def on_train_batch_start(self, *_: Any) -> None:
        self._started_s = time.perf_counter()

    def on_train_batch_end(self, trainer: Trainer, _: Any, __: Any, ___: Any, index: int) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        now_s = time.perf_counter()
        if trainer.global_step > WARM_UP_STEPS and index:  # an epoch's first waits for new workers
            self.spans_s.append((self._started_s - self._ended_s, now_s - self._ended_s))
        if len(self.spans_s) >= self._steps:
            trainer.should_stop = True
        self.memory_mb = max(self.memory_mb, _memory_mb()) if index % 10 == 1 else self.memory_mb
        self._ended_s = time.perf_counter()


def _memory_mb() -> float:
    """Of this process and its loaders, with what they share counted once."""
    children = (path.read_text().split() for path in Path("/proc/self/task").glob("*/children"))
    processes = [os.getpid(), *(child for listed in children for child in listed)]
    texts = (Path(f"/proc/{process}/smaps_rollup").read_text() for process in processes)
    return sum(int(text.partition("Pss:")[2].split()[0]) for text in texts) / 1024


def measure(
    network: PresetModel,
    config: TrainingConfig,
    datasets: list[DatasetFolder],
    steps: int,
    copies: int,
) -> dict[str, object]:
    """With several `copies`, each route stands in the dataset that many times."""
    routes = start.driving_samples(datasets, network, 0.0, None)[0].routes
    samples, watch = DrivingSamples(copies * list(routes), network), _Stopwatch(steps)
    config = config.model_copy(update={"epochs": WARM_UP_STEPS + steps})
    with (
        TemporaryDirectory() as folder,
        Path(os.devnull).open("w") as nowhere,
        redirect_stdout(nowhere),
    ):
        task, setting = Task(network, config, Path(folder), False), loop.Setting(Path(folder))
        loop.fit(task, config, samples, DrivingSamples([], network), setting, [watch])
    waiting_s, whole_s = np.sum(watch.spans_s, axis=0).tolist()
    return {
        "device": torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU",
        "samples": len(samples),
        "batch_size": config.batch_size,
        "loader_workers": setting.workers,
        "samples_per_second": len(watch.spans_s) * config.batch_size / whole_s,
        "share_waiting_for_data": waiting_s / whole_s,
        "memory_mb": watch.memory_mb,
    }
