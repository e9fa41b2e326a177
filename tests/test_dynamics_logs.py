"""Replays the controls of logs from Unreal CARLA. docs/simulator.md says where the logs are."""

import csv
import json
import os
from pathlib import Path

import carla
import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d
from support import SHARED

from pilot_sim.world.actors import GRAVITY_MPS2
from pilot_sim.world.drivetrain import Drivetrain
from pilot_sim.world.dynamics import Chassis, VehicleControl
from pilot_sim.world.suspension import Suspension

TICK_S = 0.05
WHEELBASE_M = 1.16 * 2.446
CRASH_MPS2 = 30.0  # more than locked wheels give
FITTED_ROUTE = "RouteScenario_1_rep0"
FITTED_THROTTLES, HELD_OUT_THROTTLES = (0.4, 0.6, 0.8, 1.0), (0.5, 0.7, 0.9)


def folder(variable):
    if variable not in os.environ:
        pytest.skip(f"needs CARLA's logs in {variable}")
    return Path(os.environ[variable])


def town_runs(held_out):
    """Each run as columns, up to its first crash. A row's control answers that row's state."""
    for path in sorted(folder("CARLA_TOWN_LOGS").rglob("*_frames.csv")):
        rows = list(csv.DictReader(path.read_text().splitlines()))
        if (rows[0]["route_id"] != FITTED_ROUTE) != held_out:
            continue
        names = ("speed_mps", "throttle", "brake", "steer", "yaw_deg", "pitch_deg", "x", "y", "z")
        names += ("roll_deg", "longitudinal_accel_mps2", "lateral_accel_mps2")
        run = {name: np.array([float(row[name]) for row in rows]) for name in names}
        run["slope"] = slope(run["x"], run["y"], run["z"], np.radians(run["pitch_deg"]))
        crashes = np.flatnonzero(np.diff(run["speed_mps"]) < -CRASH_MPS2 * TICK_S)
        end = crashes[0] if len(crashes) else len(rows)
        yield {name: column[:end] for name, column in run.items()}


def straight_runs(held_out):
    """The logged pedals are not those applied: the throttle is in the name, then comes a stop."""
    logs, town_file = folder("CARLA_STRAIGHT_LOGS"), SHARED / "maps/Town04.xodr"
    if not town_file.exists():
        pytest.skip("needs Town04, for the slope of the road")
    town = carla.Map("Town04", town_file.read_text())
    for throttle in HELD_OUT_THROTTLES if held_out else FITTED_THROTTLES:
        log = json.loads((logs / f"throttle_{throttle}.json").read_text())
        speed_mps = np.array(log["ego_speeds"]) / 3.6
        speed_mps[:10] = 0  # the car is still settling on its springs
        xy = log["ego_locations"]
        # The road crosses a bridge, so look for it from above.
        z = [town.get_waypoint(carla.Location(x, y, 12)).transform.location.z for x, y in xy]
        brakes = np.arange(len(xy)) >= speed_mps.argmax() - (throttle > 0.5)
        yield {
            "speed_mps": speed_mps,
            "throttle": throttle * ~brakes,
            "brake": 1.0 * brakes,
            "steer": np.array(log["ego_controls"])[:, 0] * ~brakes,
            "yaw_deg": np.array(log["ego_rotations"]),
            "slope": slope(*np.transpose(xy), z, 0.0),
        }


def slope(x, y, z, when_standing):
    step_m = np.hypot(np.gradient(x), np.gradient(y))
    return np.where(step_m > 0.02, np.gradient(z) / np.maximum(step_m, 0.02), when_standing)


def speed_errors_mps(run, corrected_every_s=1.0):
    drivetrain, speed_mps = Drivetrain(), 0.0
    for tick in range(len(run["speed_mps"]) - 1):
        if tick % round(corrected_every_s / TICK_S) == 0:
            speed_mps = run["speed_mps"][tick]
        control = VehicleControl(throttle=run["throttle"][tick], brake=run["brake"][tick])
        uphill_mps2 = GRAVITY_MPS2 * run["slope"][tick]
        speed_mps = drivetrain.next_speed_mps(speed_mps, control, TICK_S, uphill_mps2)
        yield speed_mps - run["speed_mps"][tick + 1]


def yaw_rate_errors_dps(run):
    chassis = Chassis(WHEELBASE_M)
    turned_deg = np.diff(np.unwrap(run["yaw_deg"], period=360))
    for steer, speed_mps, logged_deg in zip(
        run["steer"], run["speed_mps"][1:], turned_deg, strict=False
    ):
        turned_rad, _ = chassis.turn(steer, speed_mps, 0.0, TICK_S)
        yield (np.degrees(turned_rad) - logged_deg) / TICK_S


def lean_errors_deg(run, axis, is_rigid=False):
    """Less their mean over 2 s, which is the road's own tilt. The first second is a landing."""
    suspension, leans_deg = Suspension(), []
    for push_mps2 in zip(run["longitudinal_accel_mps2"], run["lateral_accel_mps2"], strict=True):
        suspension.advance(*push_mps2, TICK_S)
        leans_deg.append(0.0 if is_rigid else getattr(suspension, axis))
    errors_deg = (leans_deg - run[axis])[20:]
    return errors_deg - uniform_filter1d(errors_deg, 41, mode="nearest")


def mean_error(errors_of, runs, **options):
    return np.mean(np.abs([error for run in runs for error in errors_of(run, **options)]))


@pytest.mark.parametrize(
    ("runs", "held_out", "speed_mps", "yaw_rate_dps"),
    [
        (town_runs, False, 0.17, 0.29),
        (town_runs, True, 0.19, 0.34),
        (straight_runs, False, 0.16, 0.10),
        (straight_runs, True, 0.10, 0.21),
    ],
)
def test_the_errors_in_the_docs(runs, held_out, speed_mps, yaw_rate_dps):
    logs = list(runs(held_out))
    assert mean_error(speed_errors_mps, logs) == pytest.approx(speed_mps, abs=0.01)
    assert mean_error(yaw_rate_errors_dps, logs) == pytest.approx(yaw_rate_dps, abs=0.01)


@pytest.mark.parametrize(("held_out", "speed_mps"), [(False, 0.37), (True, 0.29)])
def test_whole_straight_runs_with_no_correction(held_out, speed_mps):
    error_mps = mean_error(speed_errors_mps, straight_runs(held_out), corrected_every_s=1000)
    assert error_mps == pytest.approx(speed_mps, abs=0.01)


@pytest.mark.parametrize(
    ("axis", "held_out", "error_deg", "rigid_error_deg"),
    [
        ("pitch_deg", False, 0.025, 0.127),
        ("pitch_deg", True, 0.027, 0.149),
        ("roll_deg", False, 0.016, 0.066),
        ("roll_deg", True, 0.013, 0.079),
    ],
)
def test_the_errors_of_pitch_and_roll_in_the_docs(axis, held_out, error_deg, rigid_error_deg):
    logs = list(town_runs(held_out))
    found = [mean_error(lean_errors_deg, logs, axis=axis, is_rigid=it) for it in (False, True)]
    assert found == pytest.approx([error_deg, rigid_error_deg], abs=0.002)
