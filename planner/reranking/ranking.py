"""Chooses among plans: safety gates first, then a weighted score."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pilot_core.frames import EGO_HALF_LENGTH_M
from planner.localisation import Motion
from planner.plan import WAYPOINT_TIMES_S, Plan
from planner.prediction import PredictedScene, Prediction
from planner.reranking.evasions import evasions, is_cruising
from planner.reranking.proposals import BRAKE, Proposal, line_to_respect, propose
from planner.reranking.risk import risk_of
from planner.reranking.weights import Scoring
from planner.tracking.contact import DRIVING, MOVING_HORIZON_S, STOPPED, Contacts, contacts
from planner.tracking.tracker import Obstacles

# The gates, by the names that logs and videos show.
NOT_FINITE = "not finite"
LEAVES_ROAD = "leaves the road"
COLLIDES = "collides"
CROSSES_STOP_LINE = "crosses the stop line"
MEETS_A_BODY = "meets a body"

HIT_ABOVE = 0.5  # a predicted occupancy that is more likely than not
OFF_ROAD_BELOW = 0.2  # well under even odds, since the road's predicted edge is blurred
DRIVABLE_HORIZON_S = 1.5  # farther on, a later plan can still correct the course

# Each of these is the distance that a plan covers in all.
STAYS_WITHIN_M = 0.2  # it stands, but for the network's noise
DAWDLES_WITHIN_M = 4.0  # under a car's length, which frees no car that is stuck
OUTRUNS_BY_M = 1.5  # more than the plan that it replaces: it escapes by speed

BRAKE_IS_WORTH_S = 0.25  # another plan must put a contact off by this much, to beat the brake
TIME_TO_BRAKE_S = 1.8  # what a stuck car leaves to the stream that it pulls into
LAST_RESORT_CAUTION = 0.3  # the share of the margins that is kept when every plan is within them


class Meeting(NamedTuple):
    """Why a plan fails the gate of the LiDAR's tracks."""

    time_s: float
    cell: int  # of the obstacles


@dataclass(frozen=True)
class Candidate:
    name: str
    plan: Plan
    failed_gates: list[str]
    terms: dict[str, float]
    score: float
    contact_s: float = math.inf
    meeting: Meeting | None = None


def rerank(
    prediction: Prediction,
    motion: Motion,
    target_m: np.ndarray,
    wants_to_creep: bool = False,
    obstacles: Obstacles | None = None,
    scoring: Scoring | None = None,
) -> list[Candidate]:
    """Every candidate, with the one to follow first.

    The network's own view picks a plan. Only if the LiDAR's tracks object to that plan are all of
    them checked against the tracks, with its evasions added.
    """
    line, weighing = line_to_respect(prediction.scene, motion), scoring or Scoring()

    def judge(proposal: Proposal) -> Candidate:
        line_m = line[0] if line else math.inf
        return _judge(proposal, prediction.scene, line_m, target_m, wants_to_creep, weighing)

    candidates = sorted(map(judge, propose(prediction, motion, wants_to_creep)), key=_rank)
    first = candidates[0]
    if obstacles is None or first.failed_gates:
        return candidates
    best = _checked(first, obstacles, first, wants_to_creep, weighing)
    if not best.failed_gates and best.score == first.score:
        return candidates
    candidates += [judge(Proposal(*evasion)) for evasion in evasions(best.plan, motion.speed_mps)]
    return sorted(
        (_checked(c, obstacles, best, wants_to_creep, weighing) for c in candidates), key=_rank
    )


def most_confident(prediction: Prediction) -> list[Candidate]:
    """No gates and no other terms: what reranking is measured against."""
    candidates = []
    for number in np.argsort(-prediction.confidences).tolist():
        score, plan = _log(prediction.confidences[number]), prediction.plans[number]
        candidates.append(Candidate(f"mode {number}", plan, [], {"confidence": score}, score))
    return candidates


def _log(confidence: float) -> float:
    return math.log(max(confidence, 1e-9))


def braking_only(candidates: list[Candidate], cause: str) -> list[Candidate]:
    """Fail every candidate but the brake."""
    return [c for c in candidates if c.name == BRAKE] + [
        replace(c, failed_gates=[cause, *c.failed_gates]) for c in candidates if c.name != BRAKE
    ]


def _rank(candidate: Candidate) -> tuple[int, float, float]:
    """If all fail, the brake is first, unless another puts a contact off for longer."""
    if not candidate.failed_gates:
        return 0, 0.0, -candidate.score
    if candidate.name == BRAKE:
        return 1, -candidate.contact_s - BRAKE_IS_WORTH_S, -math.inf
    only_meets = candidate.failed_gates == [MEETS_A_BODY]
    return 1 if only_meets else 2, -candidate.contact_s, -candidate.score


def _judge(
    proposal: Proposal,
    scene: PredictedScene | None,
    line_m: float,
    target_m: np.ndarray,
    is_stuck: bool,
    scoring: Scoring,
) -> Candidate:
    name, plan, confidence, subscores = proposal
    costs = scoring.cost_terms(plan) if plan.is_finite else {}
    if not (plan.is_finite and math.isfinite(sum(subscores) + sum(costs.values()))):
        return Candidate(name, plan, [NOT_FINITE], {}, 0.0)
    (end_x, end_y), (target_x, target_y) = plan.path_m[-1], target_m
    terms = {
        "confidence": _log(confidence),
        "misalignment": 1 - math.cos(math.atan2(end_y, end_x) - math.atan2(target_y, target_x)),
        **costs,
    }
    if scene is None:
        return Candidate(name, plan, [], terms, scoring.score(terms))
    near_m = plan.waypoints_m[WAYPOINT_TIMES_S[1:] <= DRIVABLE_HORIZON_S]
    drivable = np.fmax(scene.extent.sample(scene.drivable, near_m, outside=1.0), 0.0)
    terms |= {
        "risk": risk_of(plan, scene.occupancy, scene.extent),
        "collision": subscores.collision,
        "off_road": 1 - min(float(drivable.mean()), subscores.on_road),
        "progress": subscores.progress,
        "comfort": subscores.comfort,
        "dawdles": float(is_stuck and plan.travelled_m[-1] < DAWDLES_WITHIN_M),
    }
    gates = {
        # A car that is already off the road must be allowed to drive back onto it.
        LEAVES_ROAD: drivable[0] > 0.5 and drivable.min() < OFF_ROAD_BELOW,
        COLLIDES: terms["risk"] > HIT_ABOVE,
        CROSSES_STOP_LINE: plan.travelled_m[-1] + EGO_HALF_LENGTH_M > line_m,
    }
    failed_gates = [gate for gate, failed in gates.items() if failed]
    return Candidate(name, plan, failed_gates, terms, scoring.score(terms))


def _checked(
    candidate: Candidate, obstacles: Obstacles, best: Candidate, is_stuck: bool, scoring: Scoring
) -> Candidate:
    """Adds what the tracks say. `best` is the plan that the network's own view picked."""
    if not candidate.terms:
        return candidate
    touches, gone_m = contacts(candidate.plan, obstacles), candidate.plan.travelled_m[-1]
    # A car that stays where it is must not be scared into moving by a forecast.
    goes = bool(gone_m > STAYS_WITHIN_M)
    meeting = min(
        Meeting(touches.driving_s, touches.cells[DRIVING]),
        Meeting(touches.stopped_s if goes else math.inf, touches.cells[STOPPED]),
    )
    meets = meeting.time_s < math.inf
    # If every plan comes too close, what matters is which of them would really touch.
    barely = contacts(candidate.plan, obstacles, LAST_RESORT_CAUTION) if meets else Contacts()
    contact_s = min(barely.driving_s, barely.stopped_s)
    # A stream may never leave a gap of its own accord, but its cars brake if given the time.
    cuts_off = goes and touches.overtaker_s < (TIME_TO_BRAKE_S if is_stuck else math.inf)
    terms = candidate.terms | {
        "chased": max(1 - touches.follower_s / MOVING_HORIZON_S, 0.0) * is_cruising(best.plan),
        "cuts_off": 2 - touches.overtaker_s / MOVING_HORIZON_S if cuts_off else 0.0,
        # Racing fails if the other is a little faster than it looks, so giving way comes first.
        "outruns": float(
            bool(best.failed_gates) and gone_m > best.plan.travelled_m[-1] + OUTRUNS_BY_M
        ),
    }
    return replace(
        candidate,
        failed_gates=candidate.failed_gates + [MEETS_A_BODY] * meets,
        terms=terms,
        score=scoring.score(terms),
        contact_s=contact_s,
        meeting=meeting if meets else None,
    )
