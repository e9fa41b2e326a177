"""The sparse fields learn beside all the other losses, at the `full` preset's rate."""

import numpy as np
import torch

from carla_pilot.lookup import read_preset
from policy.config import PolicyConfig
from policy.network.layers import Doubling
from training import metrics, start
from training.data.samples import batch_of
from training.presets import PresetModel

STEPS = 100


def narrow_full(rig):
    """`full`'s grids and decoder, on less ground and with thin layers."""
    tree = read_preset("full").policy.model_dump() | {"rig": rig}
    thin = {"channels": 32, "heads": 2}
    scene = tree["scene"]
    scene["extent"] = {"behind_m": 0, "ahead_m": 20, "side_m": 6}
    scene["image"] |= thin | {"frozen_backbone": None, "backbone_layers": (), "widest_px": 64}
    scene["image"] |= {"trunk_layers": 0, "neck_blocks": 0, "frustum_depths": 2}
    scene["bev"] |= thin | {"cell_channels": [32], "decoder_channels": [32, 32, 32]}
    scene["bev"] |= {"query_heights": 2, "image_layers": 0, "history_layers": 1, "layers": 2}
    tree["planner"] |= thin | {"self_layers": 0}
    return PolicyConfig.model_validate(tree)


def test_an_untrained_doubling_draws_no_chequerboard():
    larger = Doubling(4, 4)(torch.ones(1, 4, 3, 3))[..., 2:4, 2:4].flatten(2)
    torch.testing.assert_close(larger, larger[..., :1].expand_as(larger))


def test_bodies_and_lane_lines_are_fitted_in_a_hundred_steps(dataset, tmp_path):
    torch.manual_seed(0)
    network = PresetModel(narrow_full(dataset.rig))
    samples = start.driving_samples([dataset], network, 0.0, tmp_path)[0]
    frames = [samples[index, None] for index in range(len(samples))]
    busiest = np.argsort([-int(frame.labels["planes"][-4:].sum()) for frame in frames])[:2]
    inputs, batch = batch_of([frames[index] for index in busiest])
    inputs = network.on_device(inputs)
    optimiser = torch.optim.AdamW(network.parameters(), read_preset("full").driving.learning_rate)
    for _ in range(STEPS):
        outputs = network(inputs)
        optimiser.zero_grad()
        losses = network.losses(outputs, batch)
        sum(network.loss_weights[name] * loss for name, loss in losses.items()).backward()
        optimiser.step()
    with torch.no_grad():
        fitted = metrics.finished(network.metrics(outputs, batch))
    heads = ("drivable", "risk", "occupancy_now", "occupancy_at_1_s", "lane_line", "route")
    assert [head for head in heads if fitted[f"{head}_iou"] < 0.6] == []
    all_road_iou = batch["planes"][:, 0].float().mean()  # what calling everything road would get
    assert fitted["drivable_iou"] > (1 + all_road_iou) / 2
    assert fitted["lane_direction_cosine"] > 0.8
