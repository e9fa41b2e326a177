"""The expert's plans rest only on what a policy with the rig could know."""

from dataclasses import replace

import numpy as np
import pytest
from expert_scenes import PERSON, body, expert, plan_for, reach_m

from data_collection.expert.route import Beside
from data_collection.expert.sight import REMEMBERED_S, Sight
from data_collection.expert.snapshot import LanePath, Snapshot

EGO = body("vehicle", 0.0, 0.0)
LORRY = body("static", 12, 5, size=(4.0, 1.3, 1.8))


def known(sight, *others):
    return [seen.body for seen in sight.look(Snapshot(EGO, list(others), [])).seen]


@pytest.mark.parametrize(
    ("other", "is_known"),
    [
        (body("vehicle", -80, 0), True),
        (body("vehicle", -90, 0), False),
        (body("vehicle", 120, 0), True),
        (body("vehicle", 130, 0), False),
        (body("walker", 18, 7, size=PERSON), False),
        (body("walker", 18, 2, size=PERSON), True),
        (body("vehicle", 22, 9, size=(1.0, 1.0, 3.0)), True),
    ],
    ids=["behind", "far behind", "ahead", "far ahead", "hidden", "stepped out", "taller"],
)
def test_it_knows_what_the_sensors_reach(other, is_known):
    assert (other in known(Sight(0.25), LORRY, other)) == is_known


def test_it_remembers_a_hidden_body_for_a_few_seconds():
    sight, walker = Sight(0.25), body("walker", 18, 7, size=PERSON)
    known(sight, walker)
    steps = sum(walker in known(sight, LORRY, walker) for _ in range(40))
    assert 0.25 * steps == pytest.approx(REMEMBERED_S, abs=0.25)


def test_a_walker_that_it_cannot_see_does_not_change_its_plan():
    walker = body("walker", 18, 7, (0, -3), PERSON)
    assert reach_m(expert(), [walker]) < 20
    assert reach_m(expert(), [LORRY, walker]) == reach_m(expert(), [LORRY]) > 30


CROSS_STREET = LanePath(np.column_stack([np.full(120, 9.0), np.arange(-55.0, 65)]))
WAITS = {
    "cross traffic": [
        body("vehicle", 9, y_m, (0, 3), paths=(CROSS_STREET,)) for y_m in (-6, -14, -22, -30)
    ],
    "a standing car": [body("vehicle", 8, 0)],
    "a barrier": [body("static", 14, 0, size=(1.0, 1.4, 1.0)), body("vehicle", 50, -3.5, (-10, 0))],
}


@pytest.mark.parametrize("reason", WAITS)
def test_how_long_it_has_waited_does_not_change_its_plan(reason):
    def waypoints_m(seconds):
        driver = expert(Beside.ONCOMING)
        return plan_for(driver, WAITS[reason], 0.0, ticks=20 * seconds).waypoints_m

    assert np.array_equal(waypoints_m(4), waypoints_m(75))


def test_how_the_car_came_to_a_place_does_not_change_its_plan():
    barrier, stream = WAITS["a barrier"]
    others = [replace(barrier, pose=barrier.pose._replace(x_m=34.0)), stream]
    plans = []
    for y_m, speed_mps in ((0.0, 8.0), (-2.0, 3.0)):
        driver = expert(Beside.ONCOMING)
        for x_m in range(20):
            plan_for(driver, others, speed_mps, x_m, y_m)
        plans.append(plan_for(driver, others, 2.0, 20.0))
    assert np.array_equal(plans[0].waypoints_m, plans[1].waypoints_m)
