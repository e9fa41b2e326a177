"""What a logged decision says about why its plan won, and its picture."""

import json

import numpy as np
import pytest
from scenes import plan

from agent import overhead, ranking_words
from agent.decision import Decision
from agent.decision_picture import MAP_WIDTH_PX, decision_picture
from planner.localisation import Motion
from planner.prediction import Prediction
from planner.reranking.ranking import rerank
from planner.reranking.weights import Scoring
from planner.tracking.tracker import Obstacles

TARGETS_M = np.array([(40.0, 0.0), (80.0, 0.0)])


def logged(plans, confidences, obstacles=None, scoring=None):
    prediction, scoring = Prediction(plans, np.array(confidences), None), scoring or Scoring()
    motion = Motion(speed_mps=6.0, since_standstill_m=50.0)
    candidates = rerank(prediction, motion, TARGETS_M[0], False, obstacles, scoring)
    decision = Decision(prediction, candidates, TARGETS_M, scoring, obstacles)
    return json.loads(json.dumps(decision.described(with_fields=False), allow_nan=False))


def bodies(*each):
    """Each is a place, a velocity, and whether it is a wall."""
    square_m = np.mgrid[-1:1.1:0.4, -1:1.1:0.4].reshape(2, -1).T
    parts = [
        (square_m + at_m, 0 * square_m + velocity_mps, 0 * square_m + (np.nan if is_wall else at_m))
        for at_m, velocity_mps, is_wall in each
    ]
    return Obstacles(*map(np.vstack, zip(*parts, strict=True)))


def test_a_veto_names_the_track_and_the_time():
    crossing, beside, far_off = ((12, -9), (0, 6), False), ((0, 5), 0, False), ((40, 9), 0, False)
    decision = logged([plan(6)], [1.0], bodies(far_off, crossing, beside))
    assert [track["velocity_mps"] for track in decision["tracks"]] == [[0, 0], [0, 6]]
    wanted = next(each for each in decision["candidates"] if each["name"] == "mode 0")
    assert ranking_words.vetoes(wanted) == ["meets track 2 in 1.2 s"]
    vetoed, count = (sum(map(bool, (c["failed_gates"] for c in decision["candidates"]))), 11)
    assert ranking_words.gates_summary(decision) == (
        f'{vetoed} of {count} plans are vetoed: {vetoed} for "meets track 2".'
    )
    beliefs = decision_picture(decision)[:, :MAP_WIDTH_PX]
    assert (beliefs == overhead.TRACKED).all(axis=2).sum() > 50


def test_a_wall_vetoes_without_being_a_track():
    decision = logged([plan(6)], [1.0], bodies(((10, 0), 0, True)))
    assert (decision["tracks"], "meets a wall" in ranking_words.gates_summary(decision)) == (
        [],
        True,
    )


def test_the_term_that_overturned_the_confidence_comes_first_and_all_add_up():
    scoring = Scoring(costs=lambda plan: {"haste": plan.speeds_mps[0]}, cost_weights={"haste": 2})
    decision = logged([plan(6), plan(3)], [0.9, 0.1], scoring=scoring)
    candidates = decision["candidates"]
    assert ranking_words.deciding_terms(decision, candidates) == ["cost_haste", "confidence"]
    assert ranking_words.winner_summary(decision) == (
        'The car follows "mode 1". It beats "mode 0" by 3.8, most of all on cost_haste.'
    )
    sums = [sum(ranking_words.points_by_term(decision, each).values()) for each in candidates]
    assert sums == pytest.approx([each["score"] for each in candidates], abs=0.01)


@pytest.mark.parametrize("plans", [[plan(np.nan)], [plan(n / 8) for n in range(64)]])
def test_any_decision_has_a_picture_of_one_size(plans):
    usual = decision_picture(logged([plan(6)], [1.0]))
    picture = decision_picture(logged(plans, np.full(len(plans), 1 / len(plans))))
    assert (picture.shape, (picture != usual).any()) == (usual.shape, True)
