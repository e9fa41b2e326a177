"""A car's response. Expected values are read from logs of CARLA's Lincoln, where they cover it."""

import numpy as np
import pytest

from pilot_sim.world.drivetrain import Drivetrain
from pilot_sim.world.dynamics import GRIP_MPS2, Chassis, VehicleControl

TICK_S = 0.05
WHEELBASE_M = 2.84


def speeds_mps(seconds, start_mps=0.0, uphill_mps2=0.0, dt_s=TICK_S, car=None, **control):
    if car is None:
        car = Drivetrain()
        car.roll_at(start_mps)
    speeds = [start_mps]
    for _ in range(round(seconds / dt_s)):
        speeds.append(car.next_speed_mps(speeds[-1], VehicleControl(**control), dt_s, uphill_mps2))
    return np.array(speeds[1:])


def turning(commands, speed_mps):
    """The yaw rate and the sideways acceleration at each tick."""
    chassis, right_mps, rows = Chassis(WHEELBASE_M), 0.0, []
    for command in commands:
        turned_rad, new_mps = chassis.turn(command, speed_mps, right_mps, TICK_S)
        sideways_mps2 = (new_mps - right_mps + speed_mps * turned_rad) / TICK_S
        rows.append((chassis.yaw_rate_radps, sideways_mps2))
        right_mps = new_mps
    return np.array(rows).T


@pytest.mark.parametrize(("throttle", "ticks"), [(0.4, 19), (0.5, 15), (0.7, 12), (1.0, 10)])
def test_a_new_car_stands_until_its_engine_has_spun_up(throttle, ticks):
    assert np.argmax(speeds_mps(2, throttle=throttle) > 0) == pytest.approx(ticks, abs=1)


def test_a_car_that_has_driven_pulls_away_at_once():
    car = Drivetrain()
    speeds_mps(2, car=car, throttle=1.0)
    assert speeds_mps(3, 8.0, car=car, brake=1.0)[-1] == 0
    assert speeds_mps(0.3, car=car, throttle=1.0)[-1] > 0.3


@pytest.mark.parametrize("dt_s", [0.01, TICK_S, 0.1])
@pytest.mark.parametrize(("throttle", "after_5_s_mps"), [(0.6, 8.4), (0.7, 12.7), (1.0, 20.8)])
def test_acceleration(throttle, after_5_s_mps, dt_s):
    assert speeds_mps(5, dt_s=dt_s, throttle=throttle)[-1] == pytest.approx(after_5_s_mps, rel=0.1)


def test_the_car_pauses_at_the_top_of_first_gear():
    speeds = speeds_mps(3, throttle=0.75)
    assert np.count_nonzero(abs(speeds - 5.2) < 0.2) == pytest.approx(7, abs=2)


def test_stopping_distance_from_120_kmh():
    speeds = speeds_mps(6, 33.4, brake=1.0)
    assert speeds.sum() * TICK_S == pytest.approx(75.7, rel=0.05)
    assert speeds.min() == speeds[-1] == 0


def test_light_braking_is_gentle_until_it_locks_the_wheels():
    speeds = speeds_mps(2, 4.0, brake=0.27)
    slowing_mps2 = -np.diff(speeds) / TICK_S
    last_rolling = np.flatnonzero(speeds > 2)[-1]
    assert slowing_mps2[last_rolling] == pytest.approx(2.8, abs=0.4)
    assert speeds[last_rolling + 4] == 0


def test_the_hand_brake_stops_the_car_and_holds_it_against_the_engine():
    assert not speeds_mps(3, 8.0, hand_brake=True)[-20:].any()
    assert not speeds_mps(3, hand_brake=True, throttle=1.0).any()


@pytest.mark.parametrize("uphill_mps2", [-1.5, 1.5])
def test_a_car_left_on_a_slope_stays(uphill_mps2):
    assert not speeds_mps(3, uphill_mps2=uphill_mps2).any()
    level_mps, sloped_mps = (speeds_mps(0.5, 8.0, slope)[-1] for slope in (0.0, uphill_mps2))
    assert (level_mps - sloped_mps) / uphill_mps2 > 0.2  # one that rolls does feel it


def test_reverse_and_back():
    car = Drivetrain()
    backwards_mps = speeds_mps(2, car=car, throttle=0.6, reverse=True)[-1]
    assert backwards_mps < -2
    assert speeds_mps(3, backwards_mps, car=car, throttle=0.6)[-1] > 2


def test_manual_gears():
    def top_mps(gear):
        return speeds_mps(20, throttle=1.0, manual_gear_shift=True, gear=gear)[-1]

    assert top_mps(-1) < top_mps(0) == 0 < top_mps(1) < 17 < top_mps(3)
    assert (top_mps(-9), top_mps(9)) == (top_mps(-1), top_mps(6))


@pytest.mark.parametrize("start_mps", [8.0, 15.0, 30.0])
def test_a_car_given_a_speed_is_in_a_gear_that_keeps_it(start_mps):
    assert speeds_mps(1, start_mps, throttle=0.6).min() > 0.97 * start_mps


@pytest.mark.parametrize(
    ("steer", "speed_mps", "yaw_rate_radps"), [(-0.8, 1.16, -0.41), (0.01, 12.5, 0.044)]
)
def test_steady_turning(steer, speed_mps, yaw_rate_radps):
    assert turning([steer] * 40, speed_mps)[0, -1] == pytest.approx(yaw_rate_radps, rel=0.07)


def test_the_wheels_take_seven_ticks_to_reach_a_sharp_turn():
    yaw_rates, _ = turning([0.8] * 20, 1.2)
    assert np.argmax(yaw_rates > 0.99 * yaw_rates[-1]) + 1 == 7


def test_reversing_turns_the_other_way():
    forwards_radps = turning([0.5] * 20, 3.0)[0]
    assert forwards_radps[-1] > 0.4
    assert turning([0.5] * 20, -3.0)[0] == pytest.approx(-forwards_radps)


def test_the_car_holds_a_bend_that_no_real_car_could():
    assert turning([0.3] * 40, 12.0)[1, -1] > 14


@pytest.mark.parametrize("speed_mps", [0.5, 5.0, 15.0, 30.0])
def test_no_steering_pushes_the_car_sideways_harder_than_its_tyres_can(speed_mps):
    commands = np.repeat(np.random.default_rng(0).choice([-1.0, 0.0, 1.0], 100), 6)
    assert abs(turning(commands, speed_mps)[1]).max() <= GRIP_MPS2 + 1e-9
