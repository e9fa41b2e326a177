"""Joins the confidence of modes that plan the same thing."""

import numpy as np

from planner.plan import WAYPOINT_TIMES_S, Plan

ALIKE_WITHIN_M = 0.4  # on average; more would pool a mode that brakes with one that goes on
COMPARED_FOR_S = 2.0  # modes that part only later can be told apart by a later plan
IS_COMPARED = WAYPOINT_TIMES_S[1:] <= COMPARED_FOR_S


def pooled(plans: list[Plan], confidences: np.ndarray) -> np.ndarray:
    """Each mode also adds its confidence to the most confident one that is like it.

    From a standstill all the fast modes pull away alike. Apart, each would lose to standing.
    """
    soon_m = np.array([plan.waypoints_m for plan in plans])[:, IS_COMPARED] @ (1, 1j)
    is_alike = np.abs(soon_m[:, None] - soon_m).mean(axis=-1) < ALIKE_WITHIN_M
    leaders = np.where(is_alike, confidences, -1.0).argmax(axis=1)
    follows = is_alike.any(axis=1) & (leaders != np.arange(len(plans)))
    return np.asarray(confidences + np.bincount(leaders, confidences * follows, len(plans)))
