"""Give this file to an evaluator's --agent to drive with the learned policy."""

from pilot_core.module_names import prefer_our_modules

prefer_our_modules()  # the user's path may have an `agent` or a `planner` of their own

from agent import pilot  # noqa: E402
from leaderboard_configs import SHIPPED_WEIGHTS  # noqa: E402


class PilotAgent(pilot.PilotAgent):
    default_weights = SHIPPED_WEIGHTS


def get_entry_point() -> str:
    return "PilotAgent"
