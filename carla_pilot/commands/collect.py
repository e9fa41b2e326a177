import zlib
from pathlib import Path
from typing import Annotated

from typer import Option

from carla_pilot import options
from leaderboard_configs import EXPERT_ENTRY, SHIPPED_WEIGHTS, SMOKE_ROUTES
from planner.errors import InputError


def collect(
    out: Annotated[Path, Option(help="The dataset's folder. Use it again to resume.")],
    routes: options.Routes = SMOKE_ROUTES,
    routes_subset: options.Subset = "",
    repetitions: options.Repetitions = 1,
    agent: Annotated[
        str, Option(help="Who drives: expert or learned. The expert labels.")
    ] = "expert",
    weights: options.Weights = None,
    disturb: Annotated[bool, Option("--disturb", help="Add steering and speed faults.")] = False,
    preset: options.PresetName = "small",
    evaluator: options.EvaluatorChoice = options.Evaluator.builtin,
    server: options.Server = "embedded",
    maps: options.Maps = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
) -> None:
    """Drive routes and record a dataset, labelled by the expert."""
    from carla_pilot.driving import checked_run, drive, save_agent_settings, sha256
    from data_collection.dataset.store import Dataset, Driver
    from data_collection.expert_agent import ExpertSettings, Recording
    from evaluation.attempt import Outcome
    from evaluation.job import Job

    if agent not in ("expert", "learned"):
        raise InputError(f"collect's --agent must be expert or learned, not {agent!r}.")
    if weights and agent != "learned":
        raise InputError("--weights is only for --agent learned.")
    run = checked_run(
        routes=routes,
        subset=routes_subset,
        repetitions=repetitions,
        agent_file=EXPERT_ENTRY,
        evaluator=evaluator,
        server=server,
        maps=maps,
        seed=seed,
        out=out,
        workers=workers,
    )
    policy = options.read_preset(preset).policy
    # The expert cruises no faster than the policy that learns from it can.
    rig, top_speed_mps = policy.rig, max(policy.mode_speeds_mps)
    driver: Driver = "disturbed" if disturb else "expert"
    description: dict[str, object] = {
        "agent": agent,
        "disturb": disturb,
        "rig": rig.model_dump(),
        "top_speed_mps": top_speed_mps,
    }
    weights_file = None
    if agent == "learned":
        from policy.weights import load_network

        driver, weights_file = "learned", (weights or SHIPPED_WEIGHTS).resolve()
        if load_network(weights_file).config.rig != rig:
            raise InputError(f"{weights_file} has another rig than the preset {preset}.")
        description["weights_sha256"] = sha256(weights_file)

    def agent_config(job: Job) -> str:
        recording = Recording(folder=job.folder / "recording", rig=rig, driver_weights=weights_file)
        fault_seed = zlib.crc32(f"{job.seed} {job.route.id}".encode()) if disturb else None
        return save_agent_settings(
            job,
            ExpertSettings(
                recording=recording, disturbance_seed=fault_seed, top_speed_mps=top_speed_mps
            ),
        )

    def keep(job: Job, outcome: Outcome) -> None:
        if (recording := job.folder / "recording").exists():
            name = f"{job.index:04}_route{job.route.id}_rep{job.repetition}"
            Dataset.create(run.out, rig).adopt(
                recording, driver, job.route.town, name, outcome.record
            )

    drive(run, workers, description, agent_config, keep)
