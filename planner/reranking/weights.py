"""How much each term counts in a candidate's score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pilot_core.settings import Settings
from planner.plan import Plan

COST_PREFIX = "cost_"  # of a model's own terms, so that they cannot replace ours


class RerankingWeights(Settings):
    """The confidence is a logarithm, so a weight of -2 makes a plan e² times less likely to win."""

    confidence: float = 1.0
    risk: float = -2.0  # the highest predicted occupancy that the bumper sweeps
    collision: float = -2.5  # this and the next three are the scorer's
    off_road: float = -2.0
    progress: float = 0.5
    comfort: float = 0.1
    misalignment: float = -0.5  # of the path's end with the target point
    dawdles: float = -3.0  # the plan stays put, after a long stand for no visible reason
    chased: float = -16.0  # a tracked follower would run into it
    cuts_off: float = -5.5  # it pulls out before a tracked car in another lane
    outruns: float = -5.0  # it escapes a conflict by speeding up


@dataclass(frozen=True)
class Scoring:
    """Our terms' weights, and the model's own costs with theirs."""

    weights: RerankingWeights = field(default_factory=RerankingWeights)
    costs: Callable[[Plan], Mapping[str, float]] = lambda plan: {}
    cost_weights: Mapping[str, float] = field(default_factory=dict)

    def cost_terms(self, plan: Plan) -> dict[str, float]:
        return {COST_PREFIX + name: float(cost) for name, cost in self.costs(plan).items()}

    def score(self, terms: Mapping[str, float]) -> float:
        return sum(self.weight_of(name) * value for name, value in terms.items())

    def weight_of(self, term: str) -> float:
        return self._by_term.get(term, -1.0)

    @cached_property
    def _by_term(self) -> dict[str, float]:
        costs = {COST_PREFIX + name: -weight for name, weight in self.cost_weights.items()}
        return self.weights.model_dump() | costs
