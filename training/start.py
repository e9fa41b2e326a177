"""The model and the samples that a training run starts with."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from data_collection.dataset.store import DatasetFolder, optional_labels_of
from pilot_core.errors import InputError
from policy.config import PolicyConfig
from policy.model import Model
from policy.model_files import built, require_methods
from policy.network.model import DrivingNetwork
from policy.weights import Weights, backbone_sha256, read_weights
from training.data import sources
from training.data.cache import (
    CachedRoute,
    PreparedRoute,
    cached_routes,
    forwards_only,
    prepared_frames,
)
from training.data.fresh import (
    HELD_OUT_RUN,
    POOLED_FRAMES,
    FreshRoute,
    FreshSamples,
    FreshSource,
    StoredSamples,
    enough_routes,
)
from training.data.samples import DrivingSamples, PerceptionSamples
from training.presets import PerceptionModel

IMAGE_ENCODER = "image."  # where the perception stage's weights have it
MODE_REACH_MPS = 1.5  # beyond its own speed: about half way to the next mode in the presets
STRAY_SHARE = 0.005  # of the frames. So few may be a disturbance, and teach nothing either way.


class Start(NamedTuple):
    model: Model
    is_pretrained: bool = False  # its image encoder is from the perception stage, and learns slowly
    note: str = ""  # what `--init` left, if anything


def starting_model(kind: type[Model], config: PolicyConfig, init: Path | None, seed: int) -> Start:
    require_methods(kind, "losses")
    torch.manual_seed(seed)
    model = built(kind, config)
    if isinstance(model, DrivingNetwork):
        model.trained_labels = frozenset()
    if not init:
        return Start(model)
    earlier = read_weights(init)
    backbones = {earlier.header.backbone_sha256, backbone_sha256(model)}
    if len(backbones - {""}) > 1:
        raise InputError(f"{init} was trained on other backbone weights than those now loaded.")
    if isinstance(model, PerceptionModel) and earlier.header.stage == "driving":
        raise InputError(f"{init} is from the driving stage, which comes after this one.")
    if not isinstance(model, PerceptionModel) and earlier.header.stage == "perception":
        _take_image_encoder(model, earlier, init)
        return Start(model, is_pretrained=True)
    return Start(model, note=_take_what_fits(model, earlier, init))


def _take_image_encoder(model: Model, earlier: Weights, init: Path) -> None:
    theirs, ours = earlier.header.policy.scene, model.config.scene
    if not (isinstance(model, DrivingNetwork) and theirs and ours and theirs.image == ours.image):
        raise InputError(f"{init} has another image encoder than this model.")
    model.image.load_state_dict(
        {
            name.removeprefix(IMAGE_ENCODER): tensor
            for name, tensor in earlier.tensors.items()
            if name.startswith(IMAGE_ENCODER)
        }
    )


def _take_what_fits(model: Model, earlier: Weights, init: Path) -> str:
    """Each tensor that has the same name and shape. Returns what to tell the user of the rest."""
    shapes = {name: tensor.shape for name, tensor in model.state_dict().items()}
    taken = {name: t for name, t in earlier.tensors.items() if shapes.get(name) == t.shape}
    if not taken:
        raise InputError(f"Nothing in {init} fits the model {type(model).__name__}.")
    new, _ = model.load_state_dict(taken, strict=False)
    unused = earlier.tensors.keys() - shapes.keys()
    if isinstance(model, DrivingNetwork) and not new:
        model.trained_labels = frozenset(earlier.header.trained_labels)
    if not (new or unused):
        return ""
    note = f"--init gave {len(taken)} of the model's {len(shapes)} tensors."
    note += f" These start afresh: {_layers(new)}." if new else ""
    return note + (f" The model has no place for: {_layers(unused)}." if unused else "")


def _layers(tensor_names: Iterable[str]) -> str:
    """To the third level of names, so that a whole branch takes a few words."""
    layers = (name.rpartition(".")[0] or name for name in tensor_names)
    return ", ".join(sorted({".".join(layer.split(".")[:3]) for layer in layers}))


def driving_samples(
    datasets: list[DatasetFolder], model: Model, validation_share: float, cache: Path | None
) -> tuple[DrivingSamples, DrivingSamples]:
    training, validation = sources.split(sources.usable_routes(datasets, cache), validation_share)
    cached = cached_routes(training + validation, model.config, cache)
    trained_on, held_out = cached[: len(training)], cached[len(training) :]
    if isinstance(model, DrivingNetwork) and cached:
        _check_speeds(cached, model.config.planner.mode_speeds_mps)
        model.trained_labels = model.trained_labels.union(*(r.optional_labels for r in trained_on))
    return DrivingSamples(trained_on, model), DrivingSamples(held_out, model)


def _check_speeds(routes: list[CachedRoute], mode_speeds_mps: tuple[float, ...]) -> None:
    """A faster plan has no mode near it, so the network would learn to lag behind its labels."""
    goals_mps = np.concatenate([route.of_each_frame("goal_speeds_mps") for route in routes])
    top_mps, needed_mps = max(mode_speeds_mps), np.quantile(goals_mps, 1 - STRAY_SHARE)
    if needed_mps > top_mps + MODE_REACH_MPS:
        more_mps = np.arange(top_mps, needed_mps, 2 * MODE_REACH_MPS) + 2 * MODE_REACH_MPS
        listed = ",".join(f"{speed:g}" for speed in (*mode_speeds_mps, *more_mps))
        raise InputError(
            f"The data has speeds of {needed_mps:.1f} m/s, and the preset's modes reach only "
            f"{top_mps:g}. Give it faster ones, as in --set "
            f"'policy.planner.mode_speeds_mps=[{listed}]', or collect with its --preset."
        )


def perception_samples(
    datasets: list[DatasetFolder], config: PolicyConfig, validation_share: float, cache: Path | None
) -> tuple[PerceptionSamples, PerceptionSamples]:
    for dataset in datasets:
        if not {"depth", "semantics"} <= set(dataset.manifest.labels):
            raise InputError(
                f"{dataset.root} lacks the labels for this stage. Collect with --label depth "
                "--label semantics."
            )
    sides = sources.split(sources.usable_routes(datasets, cache), validation_share)
    training, validation = (
        PerceptionSamples({route: data.usable_frames(route) for data, route in side}, config)
        for side in sides
    )
    return training, validation


def with_fresh_samples(
    training: StoredSamples,
    validation: StoredSamples,
    fresh: list[FreshSource],
    model: Model,
    validation_share: float,
    seed: int,
) -> tuple[FreshSamples, StoredSamples]:
    """Stored routes validate if there are any, so that runs with and without these compare."""
    config = model.config
    labels = optional_labels_of(config.rig)

    def samples_of(routes: list[FreshRoute]) -> StoredSamples:
        if isinstance(model, PerceptionModel):
            return PerceptionSamples({route: frames for route, frames, _ in routes}, config)
        prepared = [
            forwards_only(
                PreparedRoute(route, labels, frames, prepared_frames(route, lanes, config))
            )
            for route, frames, lanes in routes
        ]
        return DrivingSamples(prepared, model)

    if isinstance(model, DrivingNetwork):
        model.trained_labels |= labels
    if not len(validation):
        wanted = [min(math.ceil(validation_share * s.count), POOLED_FRAMES) for s in fresh]
        runs = zip((source.routes(HELD_OUT_RUN) for source in fresh), wanted, strict=True)
        validation = samples_of([route for run in runs for route in enough_routes(*run)])
    return FreshSamples(training, fresh, samples_of, seed), validation
