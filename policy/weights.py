"""Weights files: safetensors, with the configuration and a checksum in their metadata."""

import hashlib
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from planner.errors import InputError, first_fault
from policy.config import PolicyConfig
from policy.network.model import DrivingNetwork

FORMAT_VERSION = "1"


def _checksum(config_json: str, tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256(config_json.encode())
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def save_network(network: DrivingNetwork, path: Path) -> None:
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    config = network.config.model_dump_json()
    metadata = {
        "carla_pilot_format": FORMAT_VERSION,
        "config": config,
        "sha256": _checksum(config, tensors),
    }
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(save(tensors, metadata))
    partial.replace(path)


def load_network(path: Path) -> DrivingNetwork:
    if not path.is_file():
        raise InputError(f"The weights file {path} does not exist.")
    try:
        with safe_open(path, framework="pt") as stored:
            metadata, names = stored.metadata() or {}, stored.keys()
            tensors = {name: stored.get_tensor(name) for name in names}
        version = metadata.get("carla_pilot_format")
        if version is None:
            raise InputError(f"{path} holds tensors, but is not a carla-pilot weights file.")
        if version != FORMAT_VERSION:
            raise InputError(
                f"{path} has weights format {version}; this release reads {FORMAT_VERSION}."
            )
        if _checksum(metadata["config"], tensors) != metadata["sha256"]:
            raise ValueError("its contents do not match its checksum")
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("it holds values that are not finite")
        network = DrivingNetwork(PolicyConfig.model_validate_json(metadata["config"]))
        network.load_state_dict(tensors, strict=True)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The weights file {path} is damaged: {first_fault(error)}.") from error
    return network
