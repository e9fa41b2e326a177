"""The command and the environment of the process that drives one route."""

import os
import sys
from pathlib import Path

from pilot_core.route_files import write_for_evaluator
from pilot_eval.hosted import notes
from pilot_eval.hosted.machine import SERVER_SCRIPT
from pilot_eval.hosted.supervising import Supervision
from pilot_eval.official import checkout
from pilot_eval.runs.job import Address, Assignment, Job, Run
from pilot_eval.runs.processes import ONE_THREAD, free_port, module_command
from pilot_eval.runs.servers import Server
from pilot_eval.scoring.rules import Rules

# The evaluators' scripts pass each flag through a variable, and agents read those.
FLAG_VARIABLES = {
    "CHECKPOINT_ENDPOINT": "checkpoint",
    "PORT": "port",
    "ROUTES": "routes",
    "TEAM_AGENT": "agent",
    "TEAM_CONFIG": "agent-config",
    "TM_PORT": "traffic-manager-port",
}
TRACK_VARIABLE = "CHALLENGE_TRACK_CODENAME"


def evaluator_process(
    run: Run, job: Job, server: Server, agent_config: str
) -> tuple[list[str], dict[str, str]]:
    # Many small threads only slow these processes down. The user's own settings win.
    environment = ONE_THREAD | checkout.client_environment(run.host) | server.agent_environment
    if not run.evaluator_file:
        return _builtin_command(run, job, server.address, agent_config), environment
    # Agents name their folders after this file, so each of a run's has its own name.
    routes_file, traffic_manager_port = job.folder / f"route_{job.index:04}.xml", free_port()
    write_for_evaluator(routes_file, job.route, job.index)
    flags = {
        "host": server.address.host,
        "port": str(server.address.port),
        "traffic-manager-port": str(traffic_manager_port),
        "traffic-manager-seed": str(job.seed),
        "routes": str(routes_file),
        "agent": str(run.agent_file),
        "agent-config": agent_config,
        "track": run.track or "SENSORS",
        "timeout": str(run.timeout_s),
        "checkpoint": str(job.folder / "results.json"),
        "debug-checkpoint": str(job.folder / "live_results.txt"),
    }
    supervision = Supervision(
        folder=str(job.folder),
        traffic_manager_port=traffic_manager_port,
        takes_agents_track=not run.track,
        video_encoder=_video_encoder(run, job),
        max_game_s=run.max_game_s,
    )
    arguments = [f"--{name}={value}" for name, value in flags.items()]
    command = checkout.evaluator_command(
        run.host, run.evaluator_file, arguments, supervision=supervision
    )
    variables = {variable: flags[flag] for variable, flag in FLAG_VARIABLES.items()}
    variables |= {TRACK_VARIABLE: run.track} if run.track else {}
    return command, _script_defaults(run, job, server) | environment | variables


def _script_defaults(run: Run, job: Job, server: Server) -> dict[str, str]:
    """What else the evaluators' own scripts set, and so agents expect. The user's values win."""
    defaults = {
        TRACK_VARIABLE: "SENSORS",
        "DEBUG_CHALLENGE": "0",
        "REPETITIONS": "1",
        "RESUME": "0",
    }
    if run.rules != Rules.BENCH2DRIVE:
        return defaults
    return defaults | {
        "CARLA_SERVER": str(Path(os.environ["CARLA_ROOT"], SERVER_SCRIPT).resolve()),
        "GPU_RANK": server.agent_environment.get("CUDA_VISIBLE_DEVICES", "0"),
        "IS_BENCH2DRIVE": "True",
        "PLANNER_TYPE": "only_traj",
        "SAVE_PATH": str(job.folder),
    }


def _video_encoder(run: Run, job: Job) -> list[str] | None:
    """The agent's process starts it, and has a path on which its own modules would shadow ours."""
    command = module_command("pilot_eval.runs.video", job.folder / notes.VIDEO_FILE)
    our_path = os.pathsep.join(filter(None, sys.path))
    return ["env", f"PYTHONPATH={our_path}", *command] if run.video else None


def _builtin_command(run: Run, job: Job, address: Address, agent_config: str) -> list[str]:
    assignment = Assignment(
        **address._asdict(),
        traffic_manager_port=free_port(),
        route=job.route,
        seed=job.seed,
        agent_file=run.agent_file,
        agent_config=agent_config,
        track=run.track,
        folder=job.folder,
        video_encoder=_video_encoder(run, job),
        max_game_s=run.max_game_s,
    )
    (job.folder / "assignment.json").write_text(assignment.model_dump_json(), encoding="utf-8")
    return module_command("pilot_eval.builtin", job.folder / "assignment.json")
