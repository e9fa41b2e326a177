import os
from pathlib import Path

import typer

from carla_pilot import options


def leaderboard(
    context: typer.Context,
    agent_python: options.AgentPython = None,
    evaluator_file: options.EvaluatorFile = None,
) -> None:
    """Run the official evaluator in LEADERBOARD_ROOT, with its own flags."""
    from evaluation import diagnosis, official
    from evaluation.host import find_host
    from evaluation.hosted.machine import SERVER_SCRIPT

    host = find_host(agent_python)
    script = diagnosis.checked_evaluator(host, evaluator_file)
    has_carla = Path(os.environ["CARLA_ROOT"], SERVER_SCRIPT).exists()
    command = official.evaluator_command(host, script, context.args, not has_carla)
    os.execve(command[0], command, official.client_environment(host))
