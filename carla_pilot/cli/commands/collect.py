from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Option

from carla_pilot.cli import options
from leaderboard_configs import EXPERT_ENTRY, SHIPPED_WEIGHTS
from pilot_core.errors import InputError


class Label(str, Enum):
    depth = "depth"
    semantics = "semantics"
    flow = "flow"


def collect(
    out: Annotated[Path, Option(help="The dataset's folder. Use it again to resume.")],
    benchmark: options.BenchmarkChoice = None,
    routes: options.Routes = None,
    routes_subset: options.Subset = "",
    repetitions: options.Repetitions = 1,
    agent: Annotated[
        str, Option(help="Who drives: expert or learned. The expert labels.")
    ] = "expert",
    weights: options.Weights = None,
    disturb: Annotated[bool, Option("--disturb", help="Add steering and speed faults.")] = False,
    preset: options.PresetName = "small",
    rig: Annotated[
        str | None, Option(help="simlingo, or a YAML file.", show_default="the preset's")
    ] = None,
    label: Annotated[
        list[Label] | None, Option(help="More to store. Repeat it for several.")
    ] = None,
    evaluator: options.EvaluatorChoice = None,
    server: options.Server = "embedded",
    maps: options.Maps = None,
    gpu: options.Gpus = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    shard: options.Shard = "0/1",
    timeout: options.Timeout = options.TIMEOUT_S,
    video: options.Video = False,
    slurm: options.Slurm = False,
    slurm_tasks: options.SlurmTasks = options.SLURM_TASKS,
    slurm_option: options.SlurmOptions = None,
) -> None:
    """Drive routes and record a dataset, labelled by the expert."""
    from carla_pilot.runs.collection import Collection
    from carla_pilot.runs.request import Request
    from data_collection.dataset.records import Manifest
    from data_collection.expert.planning import TOP_SPEED_MPS

    request = Request.model_validate(locals())
    if benchmark not in (None, options.Benchmark.smoke) and not routes:
        raise InputError("Give --routes. A benchmark's own routes are not for training on.")
    if agent not in ("expert", "learned"):
        raise InputError(f"collect's --agent must be expert or learned, not {agent!r}.")
    if weights and agent != "learned":
        raise InputError("--weights is only for --agent learned.")
    if rig:
        sensors, top_speed_mps = options.read_rig(rig), TOP_SPEED_MPS
    else:
        # The expert cruises no faster than the policy that learns from it can.
        policy = options.read_preset(preset).policy
        sensors, top_speed_mps = policy.rig, max(policy.planner.mode_speeds_mps)
    if not sensors.cameras:
        raise InputError(f"{rig or preset} has no camera, so there is nothing to record.")
    run = request.checked_run(EXPERT_ENTRY)
    weights_file = (weights or SHIPPED_WEIGHTS).resolve() if agent == "learned" else None
    if weights_file:
        from policy.weights import load_network

        driver_rig = load_network(weights_file).config.rig
        if driver_rig != sensors.model_copy(update={"records_shifted_camera": False}):
            raise InputError(f"{weights_file} has another rig than {rig or preset}.")
    manifest = Manifest(rig=sensors, labels=tuple(k.value for k in Label if k in (label or ())))
    Collection(run, manifest, top_speed_mps, disturb, weights_file).collect(request)
