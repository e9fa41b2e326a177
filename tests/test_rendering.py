"""The rasteriser and the LiDAR, against hand-placed shapes and a brute-force ray caster."""

import carla
import numpy as np
import pytest

from pilot_sim.scene.mesh import UP, box, join, polygon, rectangle
from pilot_sim.sensors.rasteriser import rasterise
from pilot_sim.sensors.ray_fan import cast_fan
from pilot_sim.world.pose import Pose3d

GREY = (9, 9, 9)
SENSOR = Pose3d(0.3, -0.2, 2.0, pitch_deg=-7, yaw_deg=31, roll_deg=5)


def cluttered_scene():
    rng = np.random.default_rng(1)
    boxes = [
        box((0, 0, 0), rng.uniform(0.2, 2, 3), GREY).placed(
            Pose3d(*rng.uniform(-18, 18, 2), 1, *rng.uniform(-40, 40, 3))
        )
        for _ in range(25)
    ]
    return join([*boxes, polygon(rectangle(-40, 41, 39, 0.0), UP, GREY)]).triangles_m


def brute_force(triangles_m, sensor, directions):
    """Each ray's parameter at the first front face, or infinity."""
    matrix = sensor.matrix()
    rays, nearest = directions.reshape(-1, 3) @ matrix[:3, :3].T, np.inf
    for a, b, c in triangles_m.astype(float):
        u, v, t = np.linalg.solve(
            np.stack(np.broadcast_arrays(b - a, c - a, -rays), axis=-1), matrix[:3, 3] - a
        ).T
        hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0) & (rays @ np.cross(b - a, c - a) < 0)
        nearest = np.minimum(nearest, np.where(hit, t, np.inf))
    return nearest.reshape(directions.shape[:-1])


def test_poses_agree_with_the_client():
    transform = carla.Transform(
        carla.Location(0.3, -0.2, 2), carla.Rotation(pitch=-7, yaw=31, roll=5)
    )
    assert SENSOR.matrix() == pytest.approx(np.array(transform.get_matrix()), abs=1e-6)
    assert SENSOR.compose(SENSOR).matrix() == pytest.approx(SENSOR.matrix() @ SENSOR.matrix())


def test_a_square_up_and_to_the_right_covers_the_pixels_that_it_should():
    face = polygon([(10, 1, 1), (10, 3, 1), (10, 3, 2), (10, 1, 2)], (-1, 0, 0), GREY)
    seen, inverse_depth = rasterise(face.triangles_m, np.eye(4), 100, 60, 50.0)
    expected = np.zeros((60, 100), bool)
    expected[20:25, 55:65] = True
    assert np.array_equal(seen >= 0, expected)
    assert inverse_depth[expected] == pytest.approx(0.1)


def test_the_rasteriser_sees_what_rays_see():
    triangles_m, (rows, columns) = cluttered_scene(), np.indices((24, 48))
    rays = np.stack([np.ones_like(rows), (columns - 23.5) / 20, (11.5 - rows) / 20], axis=-1)
    _, inverse_depth = rasterise(triangles_m, np.linalg.inv(SENSOR.matrix()), 48, 24, 20.0)
    expected = 1 / brute_force(triangles_m, SENSOR, rays)
    assert 0.3 < (expected > 0).mean() < 1
    assert inverse_depth == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("first_rad", "sweep_rad"), [(-np.pi, np.pi), (2.0, np.pi), (40.0, 4 * np.pi)]
)
def test_the_lidar_hits_what_rays_hit(first_rad, sweep_rad):
    triangles_m, slopes = cluttered_scene(), np.tan(np.radians(np.linspace(10, -30, 12)))
    azimuths, rises = np.meshgrid(first_rad + sweep_rad * np.arange(90) / 90, slopes)
    rays = np.stack([np.cos(azimuths), np.sin(azimuths), rises], axis=-1)
    reach_m, _ = cast_fan(
        triangles_m, np.linalg.inv(SENSOR.matrix()), slopes, first_rad, sweep_rad / 90, 90, 30.0
    )
    assert reach_m == pytest.approx(
        np.minimum(brute_force(triangles_m, SENSOR, rays), 30), abs=1e-3
    )
