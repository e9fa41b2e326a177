from unittest.mock import Mock

import numpy as np
import pytest
from scenes import EXTENT, plan

from planner.localisation import Motion
from planner.plan import Signal
from planner.pooling import pooled
from planner.rerank import Prediction, Scene, Verdict, rerank
from planner.risk import OCCUPANCY_TIMES_S
from planner.standstill import Standstill

X_M, Y_M = np.moveaxis(EXTENT.centres_m(0.5), -1, 0)


def choose(*plans, occupied=False, road=True, signal=Signal.NONE, line_m=30.0, motion=None, **more):
    """Earlier plans are more confident."""
    scene = Scene(
        extent=EXTENT,
        drivable=np.broadcast_to(road, X_M.shape).astype(float),
        occupancy=np.broadcast_to(occupied, (len(OCCUPANCY_TIMES_S), *X_M.shape)).astype(float),
        signal=np.eye(len(Signal))[signal],
        stop_line_m=line_m,
        verdicts=more.get("verdicts", [Verdict()] * len(plans)),
    )
    prediction = Prediction(
        list(plans), np.array(more.get("confidences", [0.9, 0.1][: len(plans)])), scene
    )
    motion = motion or Motion(speed_mps=6.0, since_standstill_m=50.0)
    return rerank(
        prediction, motion, np.array(more.get("target_m", (40.0, 0.0))), more.get("creeps", False)
    )


def gates(candidates):
    return {candidate.name: candidate.failed_gates for candidate in candidates}


def test_sampling_reads_the_cell_under_a_point():
    field = ((X_M > 10) & (X_M < 11) & (Y_M > 2) & (Y_M < 3)).astype(float)
    points_m = np.array([(10.2, 2.9), (10.2, -2.9), (2.9, 10.2), (99, 0)])
    assert EXTENT.sample(field, points_m, outside=-1).tolist() == [1, 0, 0, -1]


def test_on_a_clear_road_confidence_decides_and_a_brake_is_still_offered():
    assert [c.name for c in choose(plan(6), plan(3))] == ["mode 0", "mode 1", "brake"]


def test_modes_that_plan_alike_do_not_split_their_vote():
    plans = [plan(0), plan(5), plan(5.1), plan(2), plan(np.nan)]
    confidences = pooled(plans, np.array([0.4, 0.2, 0.25, 0.1, 0.05]))
    assert confidences == pytest.approx([0.4, 0.2, 0.45, 0.1, 0.05])


def test_confidence_cannot_buy_off_a_collision():
    candidates = choose(plan(6), plan(2), occupied=(X_M > 8) & (X_M < 13) & (abs(Y_M) < 1))
    assert candidates[0].name == "mode 1"
    assert gates(candidates)["mode 0"] == ["collides"]


@pytest.mark.parametrize("x_m", np.arange(2.75, 14, 1.5))
def test_nothing_small_slips_between_the_fields_times(x_m):
    walker = (abs(X_M - x_m) < 0.3) & (abs(Y_M) < 0.3)
    assert gates(choose(plan(8), occupied=walker))["mode 0"] == ["collides"]


def test_a_car_in_the_next_lane_is_no_collision():
    assert choose(plan(6), plan(2), occupied=(Y_M > 2) & (Y_M < 4))[0].name == "mode 0"


def test_a_plan_that_leaves_the_road_is_out():
    candidates = choose(plan(6, 0.5), plan(6), road=abs(Y_M) < 2)
    assert (candidates[0].name, gates(candidates)["mode 0"]) == ("mode 1", ["leaves the road"])


def test_a_car_that_is_off_the_road_may_drive_back():
    assert choose(plan(3, 0.5), road=Y_M > 2)[0].name == "mode 0"


@pytest.mark.parametrize(("signal", "waits_at_m"), [(Signal.RED, 9.5), (Signal.STOP_SIGN, 10.7)])
def test_a_plan_over_the_line_gives_way_to_one_that_stops_before_it(signal, waits_at_m):
    candidates = choose(plan(6), signal=signal, line_m=15.0)
    assert gates(candidates)["mode 0"] == ["crosses the stop line"]
    assert candidates[0].plan.travelled_m[-1] == pytest.approx(waits_at_m, abs=0.05)


def test_green_and_a_sign_already_obeyed_hold_nobody():
    assert choose(plan(6), signal=Signal.GREEN, line_m=15.0)[0].name == "mode 0"
    pulling_away = Motion(speed_mps=1.0, since_standstill_m=0.3)
    assert (
        choose(plan(3), signal=Signal.STOP_SIGN, line_m=4.0, motion=pulling_away)[0].name
        == "mode 0"
    )


@pytest.mark.parametrize("doubt", [{"collision": 0.9}, {"on_road": 0.1}, {"progress": 0.1}])
def test_the_scorer_can_overrule_a_slight_favourite(doubt):
    good = Verdict(0.0, 1.0, 1.0, 1.0)
    candidates = choose(
        plan(6), plan(5), confidences=[0.52, 0.48], verdicts=[good._replace(**doubt), good]
    )
    assert candidates[0].name == "mode 1"


def test_the_route_breaks_a_tie():
    candidates = choose(plan(6, -0.6), plan(6, 0.6), confidences=[0.5, 0.5], target_m=(20, 20))
    assert candidates[0].name == "mode 1"


@pytest.mark.parametrize(
    "trouble", [{"plans": [plan(np.nan)]}, {"plans": [plan(6)], "occupied": True}]
)
def test_when_nothing_passes_the_car_brakes(trouble):
    best = choose(*trouble["plans"], occupied=trouble.get("occupied", False))[0]
    assert best.name == "brake"
    assert best.plan.is_finite
    assert best.plan.travelled_m[-1] < 3


def test_a_stuck_car_creeps_only_where_nothing_is_or_soon_will_be():
    def chosen(occupied):
        return choose(plan(0), occupied=occupied, motion=Motion(), creeps=True)[0].name

    ahead = (abs(X_M - 7) < 0.5) & (abs(Y_M) < 1)
    assert chosen(Y_M > 2) == "creep"
    assert chosen(ahead) == chosen(0.3 * ahead) == "mode 0"
    assert chosen(np.array([0, 0, 0, 1])[:, None, None] * ahead) == "mode 0"


def test_creeping_does_not_hold_back_a_policy_that_pulls_away():
    assert "creep" not in gates(choose(plan(5), motion=Motion(), creeps=True))


def test_the_blind_baseline_creeps_too():
    standing = Prediction([plan(0)], np.array([0.99]))
    assert rerank(standing, Motion(), np.array((40.0, 0.0)), True)[0].name == "creep"


def test_only_a_long_wait_with_no_red_light_is_being_stuck():
    def creeping_seconds(signal, speed_mps=0.0):
        scene = signal is not None and Mock(signal=np.eye(len(Signal))[signal])
        standstill = Standstill()
        return [s for s in range(16) if standstill.wants_to_creep(scene or None, speed_mps, s)]

    assert creeping_seconds(Signal.GREEN) == creeping_seconds(Signal.NONE) == [13, 14, 15]
    assert creeping_seconds(None) == [13, 14, 15]
    assert creeping_seconds(Signal.RED) == []
    assert creeping_seconds(Signal.NONE, speed_mps=1.0) == []
