from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Option

from carla_pilot import options
from leaderboard_configs import EXPERT_ENTRY, PILOT_ENTRY, SHIPPED_WEIGHTS, SMOKE_ROUTES
from planner.errors import InputError


def evaluate(
    routes: options.Routes = SMOKE_ROUTES,
    routes_subset: options.Subset = "",
    repetitions: options.Repetitions = 1,
    agent: Annotated[
        str, Option(help="learned, expert, or a leaderboard agent's file.")
    ] = "learned",
    agent_config: Annotated[str, Option(help="Given to an agent file's setup().")] = "",
    weights: options.Weights = None,
    evaluator: options.EvaluatorChoice = options.Evaluator.builtin,
    server: options.Server = "embedded",
    maps: options.Maps = None,
    out: Annotated[
        Path | None, Option(help="Use it again to resume.", show_default="runs/DATE-TIME")
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = 1,
    shard: options.Shard = "0/1",
) -> None:
    """Drive routes and score them."""
    from carla_pilot.driving import checked_run, drive, save_agent_settings, sha256

    if weights and agent != "learned":
        raise InputError("--weights is only for --agent learned.")
    if agent_config and agent == "learned":
        raise InputError("--agent learned takes --weights, not --agent-config.")
    run = checked_run(
        routes=routes,
        subset=routes_subset,
        shard=shard,
        repetitions=repetitions,
        agent_file={"learned": PILOT_ENTRY, "expert": EXPERT_ENTRY}.get(agent, Path(agent)),
        evaluator=evaluator,
        server=server,
        maps=maps,
        seed=seed,
        out=out or Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}"),
        workers=workers,
    )
    if agent != "learned":
        identity = {
            "agent": agent,
            "agent_sha256": sha256(run.agent_file),
            "agent_config": agent_config,
        }
        drive(run, workers, identity, lambda _: agent_config)
        return

    from agent.pilot import PilotSettings
    from policy.weights import load_network

    weights_file = (weights or SHIPPED_WEIGHTS).resolve()
    load_network(weights_file)
    drive(
        run,
        workers,
        {"agent": agent, "weights_sha256": sha256(weights_file)},
        lambda job: save_agent_settings(
            job, PilotSettings(weights=weights_file, drive_log=job.folder / "drive.jsonl")
        ),
    )
