"""The pictures that `view` draws of a route, with a model's predictions if it is given one."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from data_collection.dataset.drawing import draw_frame
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import InputError
from planner.plan import Plan
from policy.observation import Observation

if TYPE_CHECKING:  # without weights, no torch is needed
    from policy.model import Model
    from policy.network.image import PerceptionNetwork


def pictures_of(
    store: DatasetFolder, route: RouteFolder, frames: range, weights: Path | None, model: str | None
) -> Iterator[np.ndarray]:
    if not weights:
        lanes_m, labels = store.lanes(route)["corners_m"], store.manifest.labels
        return (draw_frame(route, index, lanes_m, labels) for index in frames)
    from policy.model_files import ModelFile
    from policy.network.image import PerceptionNetwork
    from policy.weights import load_any_stage
    from training.data.sources import fitted_to

    loaded = load_any_stage(weights, ModelFile.find(model) if model else None).eval()
    if fitted_to([store], loaded.config, type(loaded)) != loaded.config:
        raise InputError(f"{weights} has another rig than the dataset.")
    if isinstance(loaded, PerceptionNetwork):
        return _with_perception(store, route, frames, loaded)
    return _with_plans(store, route, frames, loaded)


def _with_perception(
    store: DatasetFolder, route: RouteFolder, frames: range, network: "PerceptionNetwork"
) -> Iterator[np.ndarray]:
    from training.data.samples import PerceptionSamples
    from training.drawing import perception_rows

    if not {"depth", "semantics"} <= set(store.manifest.labels):
        raise InputError(f"{store.root} has no depth and semantics to draw these beside.")
    samples = PerceptionSamples({route: np.arange(route.frame_count())}, network.config)
    cameras = len(route.rig.cameras)
    for index in frames:
        yield perception_rows(network, [samples[index * cameras + n, None] for n in range(cameras)])


def _costs(model: "Model", seen: Observation, plan: Plan) -> Mapping[str, float]:
    return model.costs(plan, seen)


def _with_plans(
    store: DatasetFolder, route: RouteFolder, frames: range, model: "Model"
) -> Iterator[np.ndarray]:
    import torch

    from planner.reranking.ranking import rerank
    from planner.reranking.weights import Scoring
    from policy.checking import checked
    from policy.network.model import DrivingNetwork
    from policy.network.outputs import Outputs
    from training.data.cache import cached_routes
    from training.data.samples import DrivingLabels, DrivingSamples, batch_of
    from training.drawing import driving_rows

    lanes_m = store.lanes(route)["corners_m"]
    with TemporaryDirectory() as folder:
        (cached,) = cached_routes([(store, route)], model.config, Path(folder))
        # With the frames that training leaves out, which are those that one wants to look at.
        samples = DrivingSamples([cached._replace(frames=np.arange(route.frame_count()))], model)
        for index in frames:
            sample, seen = samples[index, None], samples.observation(index)
            with torch.no_grad():
                outputs = model(model.on_device(batch_of([sample]).inputs))
                prediction = checked(model.prediction(outputs))
            scoring = Scoring(costs=partial(_costs, model, seen))
            chosen = rerank(prediction, seen.motion, seen.target_points_m[0], scoring=scoring)[0]
            rows = [draw_frame(route, index, lanes_m, policy_plan=chosen.plan)]
            if isinstance(model, DrivingNetwork) and isinstance(outputs, Outputs) and outputs.scene:
                labels = DrivingLabels.of(sample.labels)
                rows.append(driving_rows(model, labels, outputs, rows[0].shape[1]))
            yield np.vstack(rows)
