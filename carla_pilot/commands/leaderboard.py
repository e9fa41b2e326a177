import os
from pathlib import Path

import typer


def leaderboard(context: typer.Context) -> None:
    """Run the official evaluator in LEADERBOARD_ROOT, with its own flags."""
    from evaluation import bench2drive, diagnosis, official

    diagnosis.check_evaluator()
    has_carla = Path(os.environ["CARLA_ROOT"], bench2drive.SERVER_SCRIPT).exists()
    command = official.evaluator_command(context.args, server_is_running=not has_carla)
    os.execve(command[0], command, official.client_environment())
