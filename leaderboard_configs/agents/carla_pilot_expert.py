"""Give this file to an evaluator's --agent to drive with the privileged expert."""

from pilot_core.module_names import prefer_our_modules

prefer_our_modules()  # the user's path may have an `agent` or a `planner` of their own

from data_collection.expert_agent import ExpertAgent  # noqa: E402

__all__ = ["ExpertAgent"]


def get_entry_point() -> str:
    return "ExpertAgent"
