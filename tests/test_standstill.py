import numpy as np
import pytest
from scenes import EXTENT

from planner.plan import Signal
from planner.prediction import PredictedScene
from planner.reranking.standstill import Standstill

STEP_S = 0.25


def sees(line_m=5.5, **shares):
    signal = np.array([shares.get(kind.name.lower(), 0.0) for kind in Signal])
    signal[Signal.NONE] = 1 - signal.sum()
    return PredictedScene(EXTENT, signal=signal, stop_line_m=line_m)


def creeping_s(*stages):
    """Each stage is its seconds, its scene and, unless the car stands, its speed."""
    standstill = Standstill(STEP_S)
    wishes = [
        standstill.wants_to_creep(scene, speed_mps[0] if speed_mps else 0.0)
        for seconds, scene, *speed_mps in stages
        for _ in range(round(seconds / STEP_S))
    ]
    return (STEP_S * np.flatnonzero(wishes)).tolist()


@pytest.mark.parametrize("scene", [None, sees(), sees(green=0.95), sees(stop_sign=1.0)])
def test_a_long_stand_with_no_light_against_it_is_being_stuck(scene):
    assert 12 <= creeping_s((15, scene))[0] <= 13
    assert creeping_s((15, scene, 1.0)) == []


@pytest.mark.parametrize(
    "shares",
    [
        {"red": 1.0},
        {"red": 0.24},
        {"yellow": 0.2},
        {"green": 0.4},
        {"green": 0.7, "red": 0.3},
        {"red": np.nan},
    ],
)
def test_a_light_that_is_not_seen_to_be_green_holds_the_car_for_good(shares):
    assert creeping_s((300, sees(**shares))) == []


def test_a_light_that_has_left_the_picture_still_holds_the_car():
    assert creeping_s((1, sees(line_m=8.0, red=0.9), 2.0), (2, sees(), 2.0), (60, sees())) == []
    assert creeping_s((1, sees(red=0.2)), (60, sees())) == []
    assert creeping_s((5, sees(green=1.0)), (60, sees())) == []


def test_a_light_that_is_passed_or_out_of_reach_holds_nobody():
    assert creeping_s((1, sees(line_m=8.0, red=0.9), 2.0), (6, sees(), 2.0), (20, sees()))
    assert creeping_s((1, sees(line_m=30.0, red=0.9)), (20, sees()))


def test_one_misread_picture_of_a_red_starts_no_creep():
    flickering = [(5, sees(red=1.0)), (STEP_S, sees(green=1.0))] * 100
    assert creeping_s((14, sees()), *flickering)[-1] < 14


def test_a_car_that_sleeps_through_one_green_creeps_on_the_next():
    cycle = (10, sees(green=1.0)), (3, sees(yellow=1.0)), (32, sees(red=1.0))
    wishes_s = creeping_s(*cycle, *cycle)
    assert 45 < wishes_s[0] < wishes_s[-1] < 55


def test_a_creep_that_began_on_green_takes_the_whole_car_over_the_line():
    nearing = [(STEP_S, sees(line_m=line_m, green=1.0), 2.0) for line_m in np.arange(5, 2, -0.5)]
    last_s = creeping_s((14, sees(green=1.0)), *nearing, (10, sees(), 2.0))[-1]
    assert 5.5 + 2.45 < 2.0 * (last_s - 14) < 14
