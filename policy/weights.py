"""Weights files: safetensors, with the configuration and a checksum in their metadata."""

import hashlib
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from pilot_core.errors import InputError, first_fault
from pilot_core.files import write_whole
from pilot_core.settings import Settings
from policy.config import OptionalLabel, PolicyConfig
from policy.model import Model
from policy.model_files import ModelFile, built
from policy.network.backbones import FrozenTransformer
from policy.network.image import PerceptionNetwork
from policy.network.model import DrivingNetwork

FORMAT_VERSION = "1"


class Header(Settings):
    stage: Literal["perception", "driving"]
    policy: PolicyConfig
    trained_labels: tuple[OptionalLabel, ...] = Field(alias="knows")
    backbone_sha256: str  # of a frozen one, which the file names and does not hold
    users_model: str | None = None  # its class's name, which is only ever shown


class Weights(NamedTuple):
    header: Header
    tensors: dict[str, torch.Tensor]


def save_model(model: Model, path: Path, is_users: bool = False) -> None:
    # Copies, since safetensors refuses tensors that share their memory, as tied weights do.
    tensors = {name: value.cpu().contiguous().clone() for name, value in model.state_dict().items()}
    header = Header(
        stage="perception" if isinstance(model, PerceptionNetwork) else "driving",
        policy=model.config,
        knows=tuple(sorted(model.trained_labels)) if isinstance(model, DrivingNetwork) else (),
        backbone_sha256=backbone_sha256(model),
        users_model=type(model).__name__ if is_users else None,
    ).model_dump_json(by_alias=True)
    metadata = {
        "carla_pilot_format": FORMAT_VERSION,
        "header": header,
        "sha256": _checksum(header, tensors),
    }
    write_whole(path, save(tensors, metadata))


def read_weights(path: Path) -> Weights:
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
        header = Header.model_validate_json(metadata["header"])
        # A user's model may well hold infinities, as in an attention mask.
        is_bad = torch.isnan if header.users_model else lambda tensor: ~tensor.isfinite()
        if any(is_bad(tensor).any() for tensor in tensors.values()):
            raise ValueError("it holds values that are not finite")
    except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The weights file {path} is damaged: {first_fault(error)}.") from error
    return Weights(header, tensors)


def load_any_stage(path: Path, model_file: ModelFile | None = None) -> Model:
    header, tensors = read_weights(path)
    if header.users_model and not model_file:
        raise InputError(
            f"{path} holds the weights of your own model, {header.users_model!r}. Name its file "
            "with --model."
        )
    ours = DrivingNetwork if header.stage == "driving" else PerceptionNetwork
    model = built(model_file.load() if model_file else ours, header.policy)
    try:
        model.load_state_dict(tensors, strict=True)
    except RuntimeError as error:
        raise InputError(
            f"{path} does not fit the model {type(model).__name__}. Give --weights that were "
            f"trained with it. {first_fault(error)[:300]}"
        ) from error
    if backbone_sha256(model) != header.backbone_sha256:
        raise InputError(f"{path} was trained on other backbone weights than those now loaded.")
    if isinstance(model, DrivingNetwork):
        model.trained_labels = frozenset(header.trained_labels)
    return model


def load_model(path: Path, model_file: ModelFile | None = None) -> Model:
    """One that can drive."""
    if isinstance(model := load_any_stage(path, model_file), PerceptionNetwork):
        raise InputError(f"{path} is from the perception stage. Give it to `train --init` first.")
    return model


def backbone_sha256(model: Model) -> str:
    return "".join(m.checksum for m in model.modules() if isinstance(m, FrozenTransformer))


def _checksum(header_json: str, tensors: dict[str, torch.Tensor]) -> str:
    digest = hashlib.sha256(header_json.encode())
    for name in sorted(tensors):
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
