"""Give this file to an evaluator's --agent to drive with the privileged expert."""

from data_collection.expert_agent import ExpertAgent

__all__ = ["ExpertAgent"]


def get_entry_point() -> str:
    return "ExpertAgent"
