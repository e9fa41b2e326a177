"""The cost of one planning step, with what is kept between steps and without."""

import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from pilot_core.frames import Pose
from planner.reranking.ranking import rerank
from planner.tracking.tracker import Tracker
from policy.inference import StreamingPredictor
from policy.made_up import made_up_observation
from policy.network.backbones import FrozenTransformer, import_transformers
from policy.network.model import DrivingNetwork, Frames
from policy.network.outputs import Outputs
from policy.observation import camera_map, encode_jpeg

GATED_SHAPES = {
    "facebook/dinov3-vits16plus-pretrain-lvd1689m": {
        "hidden_size": 384,
        "intermediate_size": 1536,
        "num_hidden_layers": 12,
        "num_attention_heads": 6,
        "num_register_tokens": 4,
        "use_gated_mlp": True,
        "hidden_act": "silu",
    }
}


def random_backbone(source: str) -> Any:
    """It costs what the trained one does, and needs no licence. Only benchmarks use it."""
    transformers = import_transformers()
    if source in GATED_SHAPES:
        return transformers.DINOv3ViTModel(transformers.DINOv3ViTConfig(**GATED_SHAPES[source]))
    return transformers.AutoModel.from_config(transformers.AutoConfig.from_pretrained(source))


def measure(network: DrivingNetwork, steps: int) -> dict[str, object]:
    policy, config = StreamingPredictor(network), network.config
    back = round(config.scene.history_s / config.replan_s) if config.scene else 1
    drive = [made_up_observation(config.rig, n, config.replan_s) for n in range(back + 1)]
    (first, _), (last, pictures) = drive[0], drive[-1]
    for observation, _ in drive[:-1]:
        policy.predict(observation)
    given, earlier = policy.inputs(last), policy.inputs(first)

    tracker, plans, each_camera = Tracker(), itertools.count(), camera_map(config.rig)

    def encode_pictures() -> None:
        list(each_camera(partial(encode_jpeg, quality=config.rig.jpeg_quality), pictures))

    def choose(outputs: Outputs) -> None:
        """The bodies keep pace with the car, so that each has a velocity to be fitted."""
        time_s = next(plans) * config.replan_s
        pose = Pose(last.motion.speed_mps * time_s)
        obstacles = tracker.update(last.lidar_m, pose, time_s) if config.scene else None
        prediction = network.prediction(outputs)
        rerank(prediction, last.motion, last.target_points_m[0], obstacles=obstacles)

    def cached() -> None:
        """All that the agent does for a plan, from its cameras' pictures on."""
        encode_pictures()
        choose(policy.run(policy.inputs(last), last.pose))

    @torch.no_grad()
    def afresh() -> Outputs:
        """Nothing kept: both frames and the geometry are encoded, and every head runs."""
        (_, _, history, motion, targets_m), frames = policy.batch(given), None
        with policy.precision():
            if config.scene:
                current, previous = (
                    network.encoder(*policy.batch(frame)[:2], network.encoder.geometry())
                    for frame in (given, earlier)
                )
                frames = Frames(current, previous, history)
            return network.plan(frames, motion, targets_m, with_auxiliary=True)

    def uncached() -> None:
        for observation in (first, last):
            encode_pictures()
            policy.inputs(observation)
        choose(afresh())

    ours = [part.clone() for part in _read_parts(policy.run(given, last.pose))]
    pairs = zip(ours, _read_parts(afresh()), strict=True)
    difference = max(float((kept - fresh).abs().max()) for kept, fresh in pairs)
    works: dict[str, Callable[[], object]] = {"cached": cached, "uncached": uncached}
    if on_gpu := policy.device.type == "cuda":
        works["network"] = lambda: policy.run(given, last.pose).proposals.paths_m.cpu()
    seconds = _median_seconds(works, steps)
    frozen = [m.frozen[0] for m in network.modules() if isinstance(m, FrozenTransformer)]
    counts = [sum(p.numel() for p in module.parameters()) for module in (network, *frozen)]
    return {
        "device": torch.cuda.get_device_name()
        if on_gpu
        else f"CPU, {torch.get_num_threads()} threads",
        "parameters": sum(counts),
        "trainable_parameters": counts[0],
        "gflops_per_step": _gflops(lambda: policy.run(given, last.pose)),
        "gflops_per_step_uncached": _gflops(afresh),
        "seconds_per_step": seconds["cached"],
        "seconds_per_step_uncached": seconds["uncached"],
        **({"seconds_in_network": seconds["network"]} if on_gpu else {}),
        "speed_up": seconds["uncached"] / seconds["cached"],
        "largest_output_difference": difference,
    }


def _read_parts(outputs: Outputs) -> list[Tensor]:
    proposals, scene_outputs = outputs
    return [
        *proposals,
        *(
            (*scene_outputs.fields, *scene_outputs.stop_line, scene_outputs.subscore_logits)
            if scene_outputs
            else ()
        ),
    ]


def _median_seconds(works: dict[str, Callable[[], object]], steps: int) -> dict[str, float]:
    """They take turns, so that a busy machine slows them alike."""
    times_s: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(steps):
        for name, work in works.items():
            started_s = time.perf_counter()
            work()
            times_s[name].append(time.perf_counter() - started_s)
    return {name: statistics.median(taken_s) for name, taken_s in times_s.items()}


def _gflops(work: Callable[[], object]) -> float:
    # The counter does not see inside fused attention on a CPU, or inside compiled code.
    with (
        torch.compiler.set_stance("force_eager"),
        sdpa_kernel(SDPBackend.MATH),
        FlopCounterMode(display=False) as counter,
    ):
        work()
    return float(counter.get_total_flops() / 1e9)
