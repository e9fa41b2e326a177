"""A fault costs the frames near it, and no others."""

from types import SimpleNamespace

import numpy as np
import pytest

from data_collection.dataset.doubts import doubts_about

AT_100_M = "at (x=100.0, y=0.0, z=0.0)"
CRUISE = np.full(200, 8.0)  # 2 m a frame


def left_out(driver, kind, message="", speeds_mps=CRUISE, off_line=(), percent=100):
    """The first and the last frame that is left out, of a drive along x."""
    x_m = np.cumsum([0, *speeds_mps]) * 0.25
    route = SimpleNamespace(
        frame_count=lambda: len(speeds_mps),
        result=lambda: {"infractions": {kind: [message]}, "scores": {"score_route": percent}},
        measurement=lambda n: SimpleNamespace(
            pose=(x_m[n], 0, 0), speed=speeds_mps[n], route_original=[(2.5, 3.0 * (n in off_line))]
        ),
    )
    frames = np.flatnonzero(doubts_about(route, driver) != "").tolist()
    assert frames == list(range(frames[0], frames[-1] + 1) if frames else [])
    return frames[:1] + frames[-1:]


@pytest.mark.parametrize(("driver", "first"), [("expert", 33), ("disturbed", 33), ("learned", 45)])
def test_a_crash_costs_every_driver_the_frames_around_it(driver, first):
    assert left_out(driver, "collisions_vehicle", AT_100_M) == [first, 59]


def test_a_car_that_stays_at_its_crash_is_left_out_until_it_is_clear():
    speeds_mps = np.concatenate([CRUISE[:50], np.zeros(100), CRUISE[:50]])
    assert left_out("learned", "collisions_layout", AT_100_M, speeds_mps) == [45, 159]


def test_a_broken_rule_casts_doubt_only_on_the_experts_own_drive():
    assert left_out("expert", "red_light", AT_100_M) == [15, 69]
    assert left_out("expert", "outside_route_lanes", off_line=range(90, 99)) == [74, 98]
    assert left_out("disturbed", "red_light", AT_100_M) == []
    assert left_out("learned", "outside_route_lanes", off_line=range(90, 99)) == []
    assert left_out("expert", "min_speed_infractions") == []


def test_an_expert_that_stands_for_good_keeps_what_it_drove_before():
    speeds_mps = np.concatenate([CRUISE[:20], np.zeros(180), CRUISE[:50], np.zeros(720)])
    assert left_out("expert", "vehicle_blocked", "", speeds_mps, percent=40) == [234, 969]
    assert left_out("learned", "vehicle_blocked", "", speeds_mps, percent=40) == []


@pytest.mark.parametrize("kind", ["collisions_vehicle", "yield_emergency_vehicle_infractions"])
def test_a_fault_that_cannot_be_placed_costs_the_whole_route(kind):
    assert left_out("expert", kind, "somewhere") == [0, 199]
