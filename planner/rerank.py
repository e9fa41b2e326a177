"""Chooses among the policy's plans: safety gates first, then a weighted score."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from planner.bev import BevExtent
from planner.frames import EGO_HALF_LENGTH_M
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
)
from planner.risk import risk_of, risk_within

HIT_ABOVE, OFF_ROAD_BELOW, SIGNAL_ABOVE = 0.5, 0.2, 0.6
DRIVABLE_HORIZON_S = 1.5
COMMITTED_WITHIN_M = EGO_HALF_LENGTH_M + 0.3  # of a stop line: too late to stay behind it
STOP_COUNTS_WITHIN_M = 6.7
GENTLE_BRAKING_MPS2, HARD_BRAKING_MPS2 = 2.5, 7.0
BRAKING_CONFIDENCE, STOP_LINE_CONFIDENCE = 1e-4, 0.2
CREEP_MPS, CREEP_CLEAR_M, CLEAR_BELOW = 2.0, 5.0, 0.25
WEIGHTS = {
    "confidence": 1.0,
    "risk": -2.0,
    "collision": -4.0,
    "off_road": -2.0,
    "progress": 0.5,
    "comfort": 0.1,
    "misalignment": -0.5,
}


class Verdict(NamedTuple):
    """What the scorer expects of a plan's next 3 s, each from 0 to 1. These are a brake's."""

    collision: float = 0.0
    on_road: float = 1.0
    progress: float = 0.0  # as a share of the expert's
    comfort: float = 0.0


@dataclass(frozen=True)
class Scene:
    """What the network makes of its sensors. Fields hold probabilities."""

    extent: BevExtent
    drivable: np.ndarray  # (rows, columns)
    occupancy: np.ndarray  # one such field for each of OCCUPANCY_TIMES_S
    signal: np.ndarray  # indexed by Signal
    stop_line_m: float  # along the route, from the ego's centre
    verdicts: list[Verdict]  # one for each plan


@dataclass(frozen=True)
class Prediction:
    plans: list[Plan]
    confidences: np.ndarray
    scene: Scene | None = None  # a blind policy has none


class _Proposal(NamedTuple):
    name: str
    plan: Plan
    confidence: float
    verdict: Verdict = Verdict()


@dataclass(frozen=True)
class Candidate:
    name: str
    plan: Plan
    failed_gates: list[str]
    terms: dict[str, float]

    @property
    def score(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.terms.items())


def rerank(
    prediction: Prediction, motion: Motion, target_m: np.ndarray, wants_to_creep: bool = False
) -> list[Candidate]:
    """Every candidate, with the one to follow first. If all fail a gate, that is the brake."""
    scene, confidences = prediction.scene, np.nan_to_num(prediction.confidences).tolist()
    verdicts = scene.verdicts if scene else [Verdict()] * len(confidences)
    modes = zip(prediction.plans, confidences, verdicts, strict=True)
    proposals = [_Proposal(f"mode {number}", *mode) for number, mode in enumerate(modes)]
    usable = [proposal for proposal in proposals if proposal.plan.is_finite]
    favourite = max(usable, key=lambda p: p.confidence).plan if usable else _standing_plan()
    line = _line_to_respect(scene, motion) if scene else None
    if line:
        proposals.append(
            _Proposal("stop at line", _stop_at(favourite, *line), STOP_LINE_CONFIDENCE)
        )
    is_stuck = wants_to_creep and favourite.speeds_mps.mean() < CREEP_MPS
    # A blind baseline that never pulled away again would flatter every policy that sees.
    if is_stuck and usable and (scene is None or _is_clear(favourite, scene)):
        creep = Plan.along(favourite.path_m, np.full(WAYPOINTS, CREEP_MPS))
        proposals.append(_Proposal("creep", creep, 1.0, Verdict(progress=1.0, comfort=1.0)))
    speeds_mps = np.fmax(motion.speed_mps - HARD_BRAKING_MPS2 * WAYPOINT_TIMES_S[1:], 0.0)
    proposals.append(
        _Proposal("brake", Plan.along(favourite.path_m, speeds_mps), BRAKING_CONFIDENCE)
    )
    line_m = line[0] if line else math.inf
    candidates = [_judge(proposal, scene, line_m, target_m) for proposal in proposals]

    def rank(candidate: Candidate) -> tuple[bool, bool, float]:
        failed = bool(candidate.failed_gates)
        return failed, failed and candidate.name != "brake", -candidate.score

    return sorted(candidates, key=rank)


def most_confident(prediction: Prediction) -> list[Candidate]:
    """No gates and no scores: what reranking is measured against."""
    order = np.argsort(-prediction.confidences).tolist()
    return [
        Candidate(
            f"mode {number}",
            prediction.plans[number],
            [],
            {"confidence": math.log(max(prediction.confidences[number], 1e-9))},
        )
        for number in order
    ]


def braking_only(candidates: list[Candidate], cause: str) -> list[Candidate]:
    """Fail every candidate but the brake."""
    return [c for c in candidates if c.name == "brake"] + [
        replace(c, failed_gates=[cause, *c.failed_gates]) for c in candidates if c.name != "brake"
    ]


def _is_clear(plan: Plan, scene: Scene) -> bool:
    return risk_within(CREEP_CLEAR_M, plan, scene.occupancy, scene.extent) < CLEAR_BELOW


def _standing_plan() -> Plan:
    path_m = np.outer(PATH_STEP_M * np.arange(1, PATH_POINTS + 1), (1.0, 0.0))
    return Plan.along(path_m, np.zeros_like(WAYPOINT_TIMES_S[1:]))


def _line_to_respect(scene: Scene, motion: Motion) -> tuple[float, Signal] | None:
    line_m = scene.stop_line_m
    if not line_m > COMMITTED_WITHIN_M:
        return None
    if scene.signal[Signal.RED] > SIGNAL_ABOVE:
        return line_m, Signal.RED
    has_stopped = motion.since_standstill_m + line_m < STOP_COUNTS_WITHIN_M
    if scene.signal[Signal.STOP_SIGN] > SIGNAL_ABOVE and not has_stopped:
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


def _judge(
    proposal: _Proposal, scene: Scene | None, line_m: float, target_m: np.ndarray
) -> Candidate:
    name, plan, confidence, verdict = proposal
    if not (plan.is_finite and math.isfinite(sum(verdict))):
        return Candidate(name, plan, ["not finite"], {})
    (end_x, end_y), (target_x, target_y) = plan.path_m[-1], target_m
    terms = {
        "confidence": math.log(max(confidence, 1e-9)),
        "misalignment": 1 - math.cos(math.atan2(end_y, end_x) - math.atan2(target_y, target_x)),
    }
    if scene is None:
        return Candidate(name, plan, [], terms)
    near_m = plan.waypoints_m[WAYPOINT_TIMES_S[1:] <= DRIVABLE_HORIZON_S]
    drivable = np.fmax(scene.extent.sample(scene.drivable, near_m, outside=1.0), 0.0)
    terms |= {
        "risk": risk_of(plan, scene.occupancy, scene.extent),
        "collision": verdict.collision,
        "off_road": 1 - min(float(drivable.mean()), verdict.on_road),
        "progress": verdict.progress,
        "comfort": verdict.comfort,
    }
    gates = {
        # A car that is already off the road must be allowed to drive back onto it.
        "leaves the road": drivable[0] > 0.5 and drivable.min() < OFF_ROAD_BELOW,
        "collides": terms["risk"] > HIT_ABOVE,
        "crosses the stop line": plan.travelled_m[-1] + EGO_HALF_LENGTH_M > line_m,
    }
    return Candidate(name, plan, [gate for gate, failed in gates.items() if failed], terms)
