"""A backbone maps (N, 3, H, W) BGR pictures in [0, 1] to one token sequence for each of its layers.

A sequence has `prefix` tokens with no place, and then one for each patch, row by row.
"""

import hashlib
import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from pilot_core.errors import InputError, first_fault
from policy.config import ImageConfig
from policy.network.layers import add_constants, convolution, tokens_of

OVERRIDE_VARIABLE = "CARLA_PILOT_BACKBONE"
UNGATED = "facebook/dinov2-small"  # suggested when loading fails, since it needs no licence

# In RGB order. The DINO backbones were trained on pictures normalised by these.
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_SPREAD = (0.229, 0.224, 0.225)

FrozenLoader = Callable[[str], Any]


class ConvolutionalStem(nn.Module):
    prefix, sequences, checksum = 0, 1, ""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels, first, wide = channels, channels * 3 // 5, channels * 8 // 5
        self.fine = nn.Sequential(convolution(3, first, 4, 4), convolution(first, channels, 3, 2))
        self.context = nn.Sequential(
            convolution(channels, wide, 3, 2),
            convolution(wide, wide),
            convolution(wide, channels, 1),
            nn.Upsample(scale_factor=2.0),
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        fine = self.fine(pictures)
        return [tokens_of(fine + self.context(fine))]


class FrozenTransformer(nn.Module):
    """Its model is no submodule, which keeps it out of weights, checkpoints and optimisers."""

    mean: Tensor
    spread: Tensor

    def __init__(self, config: ImageConfig, model: Any) -> None:
        super().__init__()
        shape, self._config = model.config, config
        if shape.model_type not in ("dinov2", "dinov2_with_registers", "dinov3_vit"):
            raise InputError(f"{config.frozen_backbone} is a {shape.model_type}, not a DINO ViT.")
        if max(config.backbone_layers) > shape.num_hidden_layers:
            raise InputError(f"{config.frozen_backbone} has only {shape.num_hidden_layers} layers.")
        self.channels, self.sequences = int(shape.hidden_size), len(config.backbone_layers)
        self.prefix = 1 + getattr(shape, "num_register_tokens", 0)
        self.frozen = (model.eval().requires_grad_(False),)
        digest = hashlib.sha256()
        # By content and not by name, since releases of transformers rename them.
        for part in sorted(
            hashlib.sha256(p.numpy().tobytes()).digest() for p in model.parameters()
        ):
            digest.update(part)
        self.checksum = digest.hexdigest()
        colours = torch.tensor([IMAGENET_MEAN, IMAGENET_SPREAD])[..., None, None]
        add_constants(self, mean=colours[0], spread=colours[1])

    def __deepcopy__(self, memo: object) -> "FrozenTransformer":
        return self

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "FrozenTransformer":
        self.frozen[0].to(fn(self.mean).device)
        super()._apply(fn, recurse)  # type: ignore[no-untyped-call]
        return self

    @torch.no_grad()
    def forward(self, pictures: Tensor) -> list[Tensor]:
        (model,), stride_px = self.frozen, self._config.stride_px
        if (patch_px := model.config.patch_size) != stride_px:  # DINOv2's are 14 pixels
            size_px = [px // stride_px * patch_px for px in pictures.shape[2:]]
            pictures = functional.interpolate(pictures.float(), size_px, mode="bilinear")
        rgb = (pictures.flip(1) - self.mean) / self.spread
        states = model(pixel_values=rgb, output_hidden_states=True).hidden_states
        return [states[layer] for layer in self._config.backbone_layers]


def import_transformers() -> Any:
    if not find_spec("transformers"):
        raise InputError("A frozen backbone needs the `full` extra, as in: pip install '.[full]'")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import transformers

    if int(transformers.__version__.partition(".")[0]) < 5:
        # Before 5, DINOv3's last hidden state had passed its final norm. No checksum would tell.
        raise InputError(
            f"A frozen backbone needs transformers 5, not {transformers.__version__}. Run: pip "
            "install 'transformers>=5,<6'"
        )
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def load_pretrained(source: str) -> Any:
    """From the hub or a folder. Whatever goes wrong, random weights never take their place."""
    source = os.environ.get(OVERRIDE_VARIABLE) or source
    try:
        model, report = import_transformers().AutoModel.from_pretrained(
            source, use_safetensors=True, output_loading_info=True, dtype=torch.float32
        )
    except InputError:
        raise
    except Exception as error:  # the hub, its HTTP client and safetensors each have their own
        raise InputError(
            f"Cannot load the backbone {source}: {first_fault(error)[:300]} DINOv3 is gated: "
            f"accept its licence and run `hf auth login`, or train with --backbone {UNGATED}. "
            f"{OVERRIDE_VARIABLE} names a folder that has a copy."
        ) from error
    if lacking := [*report["missing_keys"], *report["mismatched_keys"]]:
        raise InputError(f"The backbone {source} lacks weights, such as {lacking[0]}.")
    return model


def make_backbone(
    config: ImageConfig, load_frozen: FrozenLoader
) -> ConvolutionalStem | FrozenTransformer:
    if config.frozen_backbone:
        with torch.random.fork_rng(
            devices=[]
        ):  # a seed gives the same network, whatever loading draws
            model = load_frozen(config.frozen_backbone)
        return FrozenTransformer(config, model)
    return ConvolutionalStem(config.channels)
