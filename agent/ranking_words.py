"""Says why a logged decision came out as it did."""

import math
from collections import Counter
from typing import Any

from pilot_core.wording import in_kmh
from planner.reranking.ranking import MEETS_A_BODY

LoggedDecision = dict[str, Any]  # a planning step's line of drive.jsonl
LoggedCandidate = dict[str, Any]

NOTICEABLE_POINTS = 0.05  # of score; a smaller difference would be shown as 0.0


def points_by_term(decision: LoggedDecision, candidate: LoggedCandidate) -> dict[str, float]:
    """What each term adds to a candidate's score."""
    weights = decision["term_weights"]
    return {term: weight * (candidate.get(term) or 0.0) for term, weight in weights.items()}


def deciding_terms(decision: LoggedDecision, candidates: list[LoggedCandidate]) -> list[str]:
    """Those in which the candidates differ. First come those that part the first two."""
    points = [points_by_term(decision, candidate) for candidate in candidates]

    def spread(term: str, among: list[dict[str, float]]) -> float:
        difference = max(each[term] for each in among) - min(each[term] for each in among)
        return difference if difference >= NOTICEABLE_POINTS else 0.0

    differing = (term for term in decision["term_weights"] if spread(term, points))
    return sorted(differing, key=lambda term: (-spread(term, points[:2]), -spread(term, points)))


def vetoes(candidate: LoggedCandidate, with_time: bool = True) -> list[str]:
    """The gates that it fails, with the track named."""
    if not (meets := candidate.get("meets")):
        return list(candidate["failed_gates"])
    body = "a wall" if meets["track"] is None else track_name(meets["track"])
    meeting = f"meets {body}" + f" in {meets['in_s']:.1f} s" * with_time
    return [meeting if gate == MEETS_A_BODY else gate for gate in candidate["failed_gates"]]


def track_name(index: int) -> str:
    return f"track {index + 1}"


def track_speed(track: dict[str, Any]) -> str:
    if track["velocity_mps"] is None:
        return "speed unknown"
    speed_mps = math.hypot(*track["velocity_mps"])
    return in_kmh(speed_mps) if speed_mps else "standing"


def gates_summary(decision: LoggedDecision) -> str:
    candidates = decision["candidates"]
    failed = [candidate for candidate in candidates if candidate["failed_gates"]]
    if not failed:
        return f"None of the {len(candidates)} plans is vetoed."
    causes = Counter(veto for candidate in failed for veto in vetoes(candidate, with_time=False))
    counts = ", ".join(f'{count} for "{cause}"' for cause, count in causes.most_common())
    return f"{len(failed)} of {len(candidates)} plans are vetoed: {counts}."


def winner_summary(decision: LoggedDecision) -> str:
    chosen, *others = decision["candidates"]
    follows = f'The car follows "{chosen["name"]}"'
    if chosen["failed_gates"]:
        return f"{follows}, the least bad, since no plan is safe."
    if not others or others[0]["failed_gates"]:
        return f"{follows}, the only plan left."
    ours, theirs = (points_by_term(decision, candidate) for candidate in (chosen, others[0]))
    lead = sum(ours.values()) - sum(theirs.values())
    term = max(ours, key=lambda term: ours[term] - theirs[term])
    why = f"by {lead:.1f}, most of all on {term}" if lead >= NOTICEABLE_POINTS else "by a hair"
    return f'{follows}. It beats "{others[0]["name"]}" {why}.'
