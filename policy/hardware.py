"""Where a network runs, and how precisely."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

SHARED_FROM_ELEMENTS = 2**20  # enough for torch to hand an operation to its threads


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Emulated BF16 is slower than FP32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool({"avx512_bf16", "amx_bf16"} & set(Path("/proc/cpuinfo").read_text().split()))


@contextmanager
def sharing_cores() -> Iterator[None]:
    """Makes torch's threads sleep while they wait for each other. No result changes.

    They would spin, and then a step takes ten times as long whenever another program has one of
    the cores. OMP_WAIT_POLICY is read only as torch is imported, which a caller has already done.
    But GNU OpenMP also stops spinning once it has more threads than cores, idle ones included.
    """
    helpers, is_over = torch.get_num_threads() - 1, threading.Event()

    def hold_a_team() -> None:
        torch.zeros(SHARED_FROM_ELEMENTS).add_(1)
        is_over.wait()

    for _ in range(len(os.sched_getaffinity(0)) // helpers if helpers else 0):
        threading.Thread(target=hold_a_team, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()
