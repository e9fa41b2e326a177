"""The pictures that `view` draws of a route, with a network's predictions if it is given one."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from data_collection.dataset.drawing import draw_frame
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder
from pilot_core.errors import InputError


def pictures_of(
    store: DatasetFolder, route: RouteFolder, frames: range, weights: Path | None
) -> Iterator[np.ndarray]:
    lanes_m = store.lanes(route)["corners_m"]
    if not weights:
        yield from (draw_frame(route, index, lanes_m, store.manifest.labels) for index in frames)
        return
    from planner.reranking.ranking import rerank
    from policy.inference import prediction_of
    from policy.network.model import DrivingNetwork
    from policy.weights import load_any_stage
    from training import drawing
    from training.data import sources
    from training.data.cache import cached_routes
    from training.data.samples import DrivingSamples, PerceptionSamples

    network = load_any_stage(weights).eval()
    config, cameras = network.config, range(len(route.rig.cameras))
    if sources.fitted_to([store], config) != config:
        raise InputError(f"{weights} has another rig than the dataset.")
    if not isinstance(network, DrivingNetwork):
        if not {"depth", "semantics"} <= set(store.manifest.labels):
            raise InputError(f"{store.root} has no depth and semantics to draw these beside.")
        seen = PerceptionSamples([route], config)
        for index in frames:
            yield drawing.perception_rows(
                network, [seen[index * len(cameras) + n, None] for n in cameras]
            )
        return
    with TemporaryDirectory() as folder:
        samples = DrivingSamples(cached_routes([(store, route)], config, Path(folder)), config)
        for index in frames:
            sample, stored = samples[index, None], route.measurement(index)
            outputs = drawing.outputs_for(network, sample)
            prediction = prediction_of(network, outputs)
            plan = rerank(prediction, stored.motion, np.array(stored.target_point))[0].plan
            rows = [draw_frame(route, index, lanes_m, policy_plan=plan)]
            if config.scene:
                rows.append(drawing.driving_rows(network, sample, outputs, rows[0].shape[1]))
            yield np.vstack(rows)
