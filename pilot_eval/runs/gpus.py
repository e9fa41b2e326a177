"""Which GPUs the workers get. CUDA numbers them one way, and CARLA's renderer another."""

import os
import re
import shutil
import subprocess
from typing import NamedTuple

from pilot_core.errors import InputError

LISTING_TIMEOUT_S = 60


class Gpu(NamedTuple):
    number: int  # as nvidia-smi gives it
    adapter: int  # among Vulkan's devices, which include software renderers


def choose_gpus(asked: list[int], adapters: list[int]) -> list[Gpu]:
    """`adapters` are the user's word on each one's Vulkan number, or else it is looked up."""
    uuids = {
        int(number): uuid.lower()
        for number, uuid in re.findall(
            r"^GPU (\d+):.*UUID: GPU-([\w-]+)", _said("nvidia-smi", "-L"), re.M
        )
    }
    numbers = asked or _visible(uuids)
    if uuids and (unknown := [number for number in numbers if number not in uuids]):
        listed = ", ".join(map(str, uuids))
        raise InputError(f"There is no GPU {unknown[0]}: nvidia-smi lists {listed}.")
    if adapters and len(adapters) != len(numbers):
        raise InputError(f"Give --graphics-adapter once for each of the {len(numbers)} GPUs.")
    return list(map(Gpu, numbers, adapters or _adapters(numbers, uuids)))


def _visible(uuids: dict[int, str]) -> list[int]:
    """CARLA's renderer ignores CUDA_VISIBLE_DEVICES, which holds numbers or the starts of UUIDs."""
    numbers = []
    for name in filter(None, os.environ.get("CUDA_VISIBLE_DEVICES", "").lower().split(",")):
        named = [n for n, uuid in uuids.items() if f"gpu-{uuid}".startswith(name.strip())]
        numbers += [int(name)] if name.strip().isdecimal() else named
    return numbers or list(uuids) or [0]


def _adapters(numbers: list[int], uuids: dict[int, str]) -> list[int]:
    if not uuids:  # not NVIDIA's, so there is no second numbering
        return numbers
    devices = re.split(r"^GPU\d+:", _said("vulkaninfo", "--summary"), flags=re.M)[1:]
    found = {
        number: adapter
        for adapter, device in enumerate(devices)
        for number, uuid in uuids.items()
        if uuid in device.lower()
    }
    if len(uuids) == 1 and not found:  # Vulkan lists a real GPU before a software renderer
        return [0] * len(numbers)
    if lacking := [number for number in numbers if number not in found]:
        raise InputError(
            f"Cannot tell which of Vulkan's devices GPU {lacking[0]} is, and CARLA renders on one "
            "of those. Install vulkaninfo, from the package vulkan-tools, or give "
            "--graphics-adapter for each GPU."
        )
    return [found[number] for number in numbers]


def _said(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=LISTING_TIMEOUT_S
    ).stdout
