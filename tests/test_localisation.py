import math

import carla
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilot_core.frames import EGO_HALF_WHEELBASE_M, Pose, wrap_angle
from pilot_core.gnss import GeoReference
from pilot_sim.releases import INSTALLED, release_of
from planner.localisation import MotionTracker, PoseFilter, Readings

EQUATOR = GeoReference(0.0, 0.0)


def test_positive_yaw_turns_towards_y():
    pose = Pose(10, 20, math.pi / 2)
    assert pose.to_parent((3, 1)) == pytest.approx((9, 23))
    assert pose.to_local((9, 23)) == pytest.approx((3, 1))
    assert Pose(9, 23, math.pi).seen_from(pose) == pytest.approx((3, 1, math.pi / 2))


def test_the_two_gnss_conventions_mirror_each_other():
    assert EQUATOR.mercator_m(-0.001796631, 0.000898315) == pytest.approx((100, 200), abs=1e-3)
    assert EQUATOR.transverse_m(0.001797350, 0.000898675) == pytest.approx((100, 200), abs=1e-3)


def test_one_convention_inverts_the_installed_client(town):
    fix = town.map.transform_to_geolocation(carla.Location(4000, -3000, 0))
    to_world = EQUATOR.mercator_m if INSTALLED.version == "0.9.15" else EQUATOR.transverse_m
    assert to_world(fix.latitude, fix.longitude) == pytest.approx((4000, -3000), abs=0.01)


def test_the_server_projects_as_each_release_does(town):
    moved = carla.Map("Moved", town.opendrive.replace("+lat_0=0 +lon_0=0", "+lat_0=41.5 +lon_0=2"))
    fix = moved.transform_to_geolocation(carla.Location(4000, -3000, 0))
    assert INSTALLED.project((41.5, 2), 4000, -3000) == pytest.approx(
        (fix.latitude, fix.longitude), abs=1e-9
    )
    for client, fix_deg in (
        ("0.9.15", (-0.001796631, 0.000898315)),
        ("0.9.16", (0.001797350, 0.000898675)),
    ):
        assert release_of(client).project((0, 0), 100, 200) == pytest.approx(fix_deg, abs=1e-9)


@given(st.floats(-60, 60), st.floats(-170, 170), st.floats(-9e3, 9e3), st.floats(-9e3, 9e3))
def test_the_origin_is_recovered_from_one_plan_point(latitude, longitude, x_m, y_m):
    origin = GeoReference(math.radians(latitude), math.radians(longitude))
    recovered = GeoReference.from_plan_point(*origin.plan_degrees(x_m, y_m), x_m, y_m)
    assert recovered.mercator_m(*origin.plan_degrees(50, 70)) == pytest.approx((50, 70), abs=0.01)


def drive_in_a_circle(start, mirrored, compass_fails=False, jumped_ticks=()):
    """The filter's worst position and heading errors after its first three seconds."""
    rng, estimator, truth, errors = np.random.default_rng(0), PoseFilter(EQUATOR, start), start, []
    speed_mps, yaw_rate_radps = 6.0, 0.2
    for tick in range(400):
        latitude, longitude = EQUATOR.plan_degrees(
            truth.x_m + 30 * (tick in jumped_ticks), truth.y_m
        ) + rng.normal(0, 5e-6, 2)
        latitude = -latitude if mirrored else latitude
        compass = (
            math.nan if compass_fails and tick > 20 else (truth.yaw_rad + math.pi / 2) % math.tau
        )
        pose = estimator.update(
            Readings(tick / 20, latitude, longitude, compass, yaw_rate_radps, speed_mps)
        )
        errors.append(
            (math.dist(pose[:2], truth[:2]), abs(wrap_angle(pose.yaw_rad - truth.yaw_rad)))
        )
        step_m = np.array([speed_mps, yaw_rate_radps * EGO_HALF_WHEELBASE_M]) / 20
        truth = Pose(*truth.to_parent(step_m), truth.yaw_rad + yaw_rate_radps / 20)
    return np.max(errors[60:], axis=0)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("start_y_m", [-120.0, 0.0, 0.3])
def test_the_filter_finds_the_convention_even_where_the_start_cannot_tell(mirrored, start_y_m):
    position_error_m, _ = drive_in_a_circle(Pose(40, start_y_m, 0), mirrored)
    assert position_error_m < 0.35


def test_the_gyroscope_carries_the_heading_while_the_compass_is_nan():
    position_error_m, yaw_error_rad = drive_in_a_circle(Pose(40, 50, 0), False, compass_fails=True)
    assert position_error_m < 0.35
    assert yaw_error_rad < 0.01


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("ticks", [[100], range(100, 260)])
def test_a_gnss_jump_is_ignored(mirrored, ticks):
    assert drive_in_a_circle(Pose(40, 50, 0), mirrored, jumped_ticks=ticks)[0] < 0.6


@pytest.mark.parametrize(("from_tick", "believed_by_tick"), [(0, 5), (20, 230)])
def test_a_jump_is_believed_if_it_comes_first_or_lasts(from_tick, believed_by_tick):
    estimator = PoseFilter(EQUATOR, Pose(40, 50, 0))
    for tick in range(believed_by_tick):
        fix = EQUATOR.plan_degrees(40 + 30 * (tick >= from_tick), 50)
        pose = estimator.update(Readings(tick / 20, *fix, math.pi / 2, 0.0, 0.0))
    assert pose[:2] == pytest.approx((70, 50), abs=0.1)


def test_motion_has_derivatives_and_forgets_distance_at_a_standstill():
    tracker = MotionTracker()
    for tick in range(21):
        motion = tracker.update(Readings(tick / 20, 0, 0, 0, 0.01 * tick, 0.1 * tick))
    assert motion == pytest.approx((2.0, 2.0, 0.2, 0.2, 1.05))
    assert tracker.update(Readings(1.05, 0, 0, 0, 0, 0.0)).since_standstill_m == 0
