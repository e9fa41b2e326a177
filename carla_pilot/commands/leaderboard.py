import os

import typer


def leaderboard(context: typer.Context) -> None:
    """Run the official evaluator in LEADERBOARD_ROOT, with its own flags."""
    from evaluation import official

    official.check_installation()
    command = official.evaluator_command(*context.args)
    os.execve(command[0], command, official.client_environment())
