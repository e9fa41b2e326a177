"""Weights files: safetensors, with the configuration and a checksum in their metadata."""

import hashlib
from pathlib import Path
from typing import Literal

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from pilot_core.errors import InputError, first_fault
from pilot_core.files import write_whole
from pilot_core.settings import Settings
from policy.config import OptionalLabel, PolicyConfig
from policy.network.image import PerceptionNetwork
from policy.network.model import DrivingNetwork

FORMAT_VERSION = "1"
Network = DrivingNetwork | PerceptionNetwork


class Header(Settings):
    stage: Literal["perception", "driving"]
    policy: PolicyConfig
    knows: tuple[OptionalLabel, ...]
    backbone_sha256: str  # of a frozen one, which the file names and does not hold


def _checksum(header_json: str, tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256(header_json.encode())
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def _backbone_sha256(network: Network) -> str:
    return network.image.backbone.checksum if network.config.scene else ""


def save_network(network: Network, path: Path) -> None:
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    header = Header(
        stage="driving" if isinstance(network, DrivingNetwork) else "perception",
        policy=network.config,
        knows=tuple(sorted(network.trained_labels)) if isinstance(network, DrivingNetwork) else (),
        backbone_sha256=_backbone_sha256(network),
    ).model_dump_json()
    metadata = {
        "carla_pilot_format": FORMAT_VERSION,
        "header": header,
        "sha256": _checksum(header, tensors),
    }
    write_whole(path, save(tensors, metadata))


def load_any_stage(path: Path) -> Network:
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
        if _checksum(metadata["header"], tensors) != metadata["sha256"]:
            raise ValueError("its contents do not match its checksum")
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("it holds values that are not finite")
        header = Header.model_validate_json(metadata["header"])
        network: Network = (DrivingNetwork if header.stage == "driving" else PerceptionNetwork)(
            header.policy
        )
        if _backbone_sha256(network) != header.backbone_sha256:
            raise InputError(f"{path} was trained on other backbone weights than those now loaded.")
        network.load_state_dict(tensors, strict=True)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The weights file {path} is damaged: {first_fault(error)}.") from error
    if isinstance(network, DrivingNetwork):
        network.trained_labels = frozenset(header.knows)
    return network


def load_network(path: Path) -> DrivingNetwork:
    if not isinstance(network := load_any_stage(path), DrivingNetwork):
        raise InputError(f"{path} is from the perception stage. Give it to `train --init` first.")
    return network
