import os
from pathlib import Path

import typer

from carla_pilot.cli import options


def leaderboard(
    context: typer.Context,
    agent_python: options.AgentPython = None,
    evaluator_file: options.EvaluatorFile = None,
) -> None:
    """Run the official evaluator in LEADERBOARD_ROOT, with its own flags."""
    from pilot_eval import diagnosis
    from pilot_eval.hosted.machine import SERVER_SCRIPT
    from pilot_eval.official import checkout
    from pilot_eval.official.host import find_host

    host = find_host(agent_python)
    script = diagnosis.checked_evaluator(host, evaluator_file)
    has_carla = Path(os.environ["CARLA_ROOT"], SERVER_SCRIPT).exists()
    command = checkout.evaluator_command(host, script, context.args, not has_carla)
    os.execve(command[0], command, checkout.client_environment(host))
