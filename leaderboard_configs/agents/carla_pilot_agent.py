"""Give this file to an evaluator's --agent to drive with the learned policy."""

from agent import pilot
from leaderboard_configs import SHIPPED_WEIGHTS


class PilotAgent(pilot.PilotAgent):
    default_weights = SHIPPED_WEIGHTS


def get_entry_point() -> str:
    return "PilotAgent"
