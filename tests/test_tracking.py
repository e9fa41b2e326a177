import numpy as np
import pytest

from pilot_core.frames import Pose
from planner.tracking.tracker import Tracker

STEP_S = 0.25
GROUND_M = np.mgrid[-30:30:0.5, -30:30:0.5].reshape(2, -1).T


def sides(x_m, y_m, length_m=4.4, width_m=1.8):
    """Returns from two faces of a box, at three heights."""
    along = [(x_m + d, y_m) for d in np.arange(0, length_m, 0.1)]
    across = [(x_m, y_m + d) for d in np.arange(0, width_m, 0.1)]
    return np.array([(*point, z_m) for point in along + across for z_m in (0.4, 0.8, 1.2)])


def track(scene_at, sweeps=4, ground_z_m=lambda x_m, y_m: 0 * x_m):
    """The car drives and turns, far from the world's origin. The scene is in its first frame."""
    tracker, start = Tracker(), Pose(-731.0, 2049.0, 2.0)
    for number in range(sweeps):
        ego = Pose(1.5 * number, 0.0, 0.05 * number)
        ground_m = np.column_stack([GROUND_M, ground_z_m(*GROUND_M.T)])
        points_m = np.vstack([ground_m, *scene_at(number * STEP_S)])
        points_m[:, :2] = ego.to_local(points_m[:, :2])
        pose = Pose(*start.to_parent(ego.position_m), start.yaw_rad + ego.yaw_rad)
        seen = tracker.update(points_m, pose, number * STEP_S)
    return ego.to_parent(seen.cells_m), seen.velocities_mps @ ego.rotation.T


@pytest.mark.parametrize("velocity_mps", [(12, 0), (-20, 0), (0, -9), (3, 0)])
def test_a_moving_car_gets_its_velocity_and_a_parked_one_none(velocity_mps):
    def scene_at(time_s):
        return [sides(*np.array((10, 14)) + time_s * np.array(velocity_mps)), sides(12, -6)]

    cells_m, velocities_mps = track(scene_at)
    parked = cells_m[:, 1] < 0
    assert min(parked.sum(), (~parked).sum()) > 10
    assert not velocities_mps[parked].any()
    assert abs(velocities_mps[~parked] - velocity_mps).max() < 0.5


def test_a_walker_is_tracked():
    _, velocities_mps = track(lambda time_s: [sides(15, 4 - 1.6 * time_s, 0.3, 0.3)])
    assert abs(velocities_mps - (0, -1.6)).max() < 0.4


def test_a_small_fast_thing_must_fit_twice():
    def scene_at(time_s):
        return [sides(20 - 8 * time_s, 5, 1.2, 0.2)]

    cells_m, velocities_mps = track(scene_at, sweeps=3)
    assert len(cells_m) > 0
    assert np.isnan(velocities_mps).all()
    assert abs(track(scene_at, sweeps=4)[1] - (-8, 0)).max() < 0.5


def test_what_has_just_come_into_view_has_no_velocity_yet():
    cells_m, velocities_mps = track(lambda time_s: [sides(12, 3)] * (time_s > 0.6))
    assert len(cells_m) > 10
    assert np.isnan(velocities_mps).all()


@pytest.mark.parametrize(
    "ground_z_m",
    [lambda x, y: 0.06 * x, lambda x, y: 0.15 * (y > 2), lambda x, y: -1.0 * (y < -2)],
    ids=["hill", "kerb", "embankment"],
)
def test_the_ground_is_no_obstacle(ground_z_m):
    assert len(track(lambda _: [], ground_z_m=ground_z_m)[0]) == 0


def test_branches_overhead_are_no_obstacle():
    assert len(track(lambda _: [sides(10, 0) + (0, 0, 2.5)])[0]) == 0


@pytest.mark.parametrize(
    ("points_m", "pose"),
    [(np.zeros((0, 3)), Pose()), (np.full((5, 3), np.nan), Pose()), (sides(3, 2), Pose(np.nan))],
)
def test_a_useless_sweep_shows_nothing(points_m, pose):
    tracker = Tracker()
    for number in range(4):
        assert len(tracker.update(points_m, pose, number * STEP_S).cells_m) == 0
