"""The plans on offer: the policy's modes, a stop at the line, sidesteps, a creep and a brake."""

import math
from typing import NamedTuple

import numpy as np

from pilot_core.frames import EGO_HALF_LENGTH_M
from planner.localisation import Motion
from planner.plan import (
    PATH_POINTS,
    PATH_STEP_M,
    WAITING_DISTANCE_M,
    WAYPOINT_STEP_S,
    WAYPOINT_TIMES_S,
    WAYPOINTS,
    Plan,
    Signal,
    can_stop_for_yellow,
)
from planner.prediction import PredictedScene, Prediction, Subscores
from planner.reranking.evasions import sidesteps
from planner.reranking.risk import risk_of, risk_within

BRAKE = "brake"
HARD_BRAKING_MPS2 = 7.0  # the expert's hardest
BRAKING_CONFIDENCE = 1e-4  # so low that the brake is a last resort

SIGNAL_BELIEVED_ABOVE = 0.6  # lower stops for signals that are not there; higher runs real ones
COMMITTED_WITHIN_M = EGO_HALF_LENGTH_M + 0.3  # of a stop line: too late to stay behind it
# The evaluators count a stop up to 7 m before a sign's line. The rest is for the line's error.
STOP_COUNTS_WITHIN_PREDICTED_M = 6.7
GENTLE_BRAKING_MPS2 = 2.5  # a little under the expert's calm braking, so the stop begins in time
STOP_LINE_CONFIDENCE = 0.2  # beats the brake, but not a confident mode that stops by itself

SIDESTEPS_ABOVE_RISK = 0.4  # under the risk that fails a plan, so they are on offer by then

CREEP_MPS = 2.0  # enough to change the view, and slow enough to stop almost at once
CREEP_CLEAR_M = 5.0  # more than a creep covers in the 2 s that it lasts
CLEAR_BELOW_RISK = 0.25  # stricter than for other plans, since a creep overrules the network


class Proposal(NamedTuple):
    name: str
    plan: Plan
    confidence: float
    subscore: Subscores = Subscores()


def propose(prediction: Prediction, motion: Motion, wants_to_creep: bool) -> list[Proposal]:
    scene, confidences = prediction.scene, np.nan_to_num(prediction.confidences).tolist()
    subscores = scene.subscores if scene else [Subscores()] * len(confidences)
    modes = zip(prediction.plans, confidences, subscores, strict=True)
    proposals = [Proposal(f"mode {number}", *mode) for number, mode in enumerate(modes)]
    usable = [proposal for proposal in proposals if proposal.plan.is_finite]
    favourite = max(usable, key=lambda p: p.confidence).plan if usable else _standing_plan()
    line = line_to_respect(scene, motion)
    if line:
        proposals.append(Proposal("stop at line", _stop_at(favourite, *line), STOP_LINE_CONFIDENCE))
    if scene and _runs_into_what_stands(favourite, scene):
        proposals += [Proposal(*step) for step in sidesteps(favourite, motion.speed_mps)]
    is_stuck = wants_to_creep and favourite.speeds_mps.mean() < CREEP_MPS
    if is_stuck and usable:
        proposals += _creeping(favourite, scene)
    speeds_mps = np.fmax(motion.speed_mps - HARD_BRAKING_MPS2 * WAYPOINT_TIMES_S[1:], 0.0)
    proposals.append(Proposal(BRAKE, Plan.along(favourite.path_m, speeds_mps), BRAKING_CONFIDENCE))
    return proposals


def _runs_into_what_stands(plan: Plan, scene: PredictedScene) -> bool:
    """A walker who is only forecast to be there calls for the brake, not for a swerve."""
    now, soon = scene.occupancy[:2]
    always = np.broadcast_to(np.minimum(now, soon), scene.occupancy.shape)
    return risk_of(plan, always, scene.extent) > SIDESTEPS_ABOVE_RISK


def _creeping(favourite: Plan, scene: PredictedScene | None) -> list[Proposal]:
    """Along the favourite's path if that is clear, or else as little to one side as is."""
    creep = Plan.along(favourite.path_m, np.full(WAYPOINTS, CREEP_MPS))
    for plan in (creep, *(plan for _, plan, _ in sidesteps(creep, 0.0))):
        # A blind baseline that never pulled away again would flatter every policy that sees.
        if scene is None or _is_clear(plan, scene):
            return [Proposal("creep", plan, 1.0, Subscores(progress=1.0, comfort=1.0))]
    return []


def _is_clear(plan: Plan, scene: PredictedScene) -> bool:
    return risk_within(CREEP_CLEAR_M, plan, scene.occupancy, scene.extent) < CLEAR_BELOW_RISK


def _standing_plan() -> Plan:
    path_m = np.outer(PATH_STEP_M * np.arange(1, PATH_POINTS + 1), (1.0, 0.0))
    return Plan.along(path_m, np.zeros_like(WAYPOINT_TIMES_S[1:]))


def line_to_respect(scene: PredictedScene | None, motion: Motion) -> tuple[float, Signal] | None:
    if not (scene and scene.stop_line_m > COMMITTED_WITHIN_M):
        return None
    line_m = scene.stop_line_m
    if scene.signal[Signal.RED] > SIGNAL_BELIEVED_ABOVE:
        return line_m, Signal.RED
    # The two are added, since a network that cannot tell them apart still knows that it must stop.
    is_not_green = scene.signal[[Signal.YELLOW, Signal.RED]].sum() > SIGNAL_BELIEVED_ABOVE
    if is_not_green and can_stop_for_yellow(motion.speed_mps, line_m):
        return line_m, Signal.YELLOW
    has_stopped = motion.since_standstill_m + line_m < STOP_COUNTS_WITHIN_PREDICTED_M
    if scene.signal[Signal.STOP_SIGN] > SIGNAL_BELIEVED_ABOVE and not has_stopped:
        return line_m, Signal.STOP_SIGN
    return None


def _stop_at(plan: Plan, line_m: float, signal: Signal) -> Plan:
    """The same plan, slowed where it must be to wait before the line."""
    left_m, speeds_mps = max(line_m - WAITING_DISTANCE_M[signal], 0.0), []
    for planned_mps in plan.speeds_mps:
        braking_mps = math.sqrt(2 * GENTLE_BRAKING_MPS2 * left_m)
        speeds_mps.append(min(planned_mps, braking_mps, left_m / WAYPOINT_STEP_S))
        left_m = max(left_m - speeds_mps[-1] * WAYPOINT_STEP_S, 0.0)
    return Plan.along(plan.path_m, np.array(speeds_mps))
