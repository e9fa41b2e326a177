"""The light that street lamps and the car's own headlamps throw."""

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.looks.look import Look
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.scenery import Scenery

LAMPS_AHEAD_M = 25.0  # from a camera to the middle of the square whose street lamps shine
LAMPS_HALF_M = 30.0
POOL_RADIUS_M = 6.0  # at which a street lamp gives a quarter of its light
BEAM_REACH_M = 18.0  # at which the headlamps give half of theirs
BEAM_HALF_WIDTH = 0.45  # for each metre ahead
BEAM_TOP_M = 1.2


def light_the_night(
    gains: np.ndarray,
    places_m: np.ndarray,
    seen: np.ndarray,
    poses: tuple[Pose3d, Pose3d],
    scenery: Scenery,
    look: Look,
    darkness: float,
) -> None:
    """`poses` are those of the camera and of its car. `darkness` is from 0 to 1."""
    camera, car = poses
    near = scenery.near(camera.compose(Pose3d(LAMPS_AHEAD_M)), LAMPS_HALF_M)
    poles_m = [(item.pose.x, item.pose.y) for item in near if item.blueprint.shape == "pole"]
    unlit = look.unlit_gain(darkness)
    levels = unlit, darkness * look.street_lamp_gain, darkness * look.headlamp_gain
    car_from_world = np.linalg.inv(car.matrix())
    _shine(gains, places_m, seen, np.reshape(poles_m, (-1, 2)), car_from_world, *levels)


@compiled(fastmath=True, error_model="numpy")
def _shine(
    gains: np.ndarray,
    places_m: np.ndarray,
    seen: np.ndarray,
    poles_m: np.ndarray,
    car_from_world: np.ndarray,
    unlit: float,
    street_gain: float,
    beam_gain: float,
) -> None:
    m = car_from_world
    for v in range(seen.shape[0]):
        for u in range(seen.shape[1]):
            light = unlit
            if seen[v, u] >= 0:
                x, y, z = places_m[v, u, 0], places_m[v, u, 1], places_m[v, u, 2]
                for pole in range(len(poles_m)):
                    apart_m2 = (x - poles_m[pole, 0]) ** 2 + (y - poles_m[pole, 1]) ** 2
                    light += street_gain / (1 + apart_m2 / POOL_RADIUS_M**2) ** 2
                ahead_m = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]
                if ahead_m > 0:
                    aside = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / ahead_m
                    above_m = max(m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3] - BEAM_TOP_M, 0)
                    within = max(1 - (aside / BEAM_HALF_WIDTH) ** 2, 0) / (1 + above_m * above_m)
                    light += beam_gain * within / (1 + (ahead_m / BEAM_REACH_M) ** 2)
            gains[v, u] *= light
