"""Where the bodies around the ego went next, from the frames that were recorded after this one."""

import numpy as np

from data_collection.dataset.records import FRAME_STEP_S, Box
from pilot_core.frames import Pose

STEPS = 12  # recorded frames: the 3 s that the scorer judges
TIMES_S = FRAME_STEP_S * np.arange(STEPS + 1)
MOST_BODIES = 32  # a sample has a fixed size, and each body is tested against every proposal

SMALLEST_HALF_SIZE_M = 0.35  # so that a walker always covers a cell
DRIVEN_OVER_HALF_HEIGHT_M = 0.12  # as for the expert, which drives over flat props such as debris
ON_EGOS_LEVEL_WITHIN_M = 4.0  # keeps bodies on a slope, but not those on a bridge above

# A body behind is a follower if it is within half a lane, and about 45 degrees, of the ego's track.
OWN_LANE_M = 1.8
SAME_WAY_RAD = 0.8


def futures_of(frames: list[tuple[Pose, list[Box]]]) -> np.ndarray:
    """(bodies, TIMES_S, 5): x, y, yaw, half length and half width, in the first ego frame.

    A body that is no longer recorded goes on at its last velocity. A follower stays where it is,
    because where it went depended on what the ego did.
    """
    ego, boxes = frames[0]
    bodies = sorted(filter(_matters, boxes), key=lambda box: np.hypot(*box.position[:2]))
    rows = {box.id: row for row, box in enumerate(bodies) if not _follows(box)}
    states = np.reshape([_state(box) for box in bodies], (-1, 5))
    steps = [states[:, :3].copy()]
    for step in range(1, len(TIMES_S)):
        states[list(rows.values()), :2] += FRAME_STEP_S * states[list(rows.values()), 3:]
        if step < len(frames) and (seen := [box for box in frames[step][1] if box.id in rows]):
            then, found = frames[step][0].seen_from(ego), np.array([_state(box) for box in seen])
            moved = [
                then.to_parent(found[:, :2]),
                found[:, 2] + then.yaw_rad,
                found[:, 3:] @ then.rotation.T,
            ]
            states[[rows[box.id] for box in seen]] = np.column_stack(moved)
        steps.append(states[:, :3].copy())
    half_m = np.reshape([box.extent[:2] for box in bodies], (-1, 1, 2)).clip(SMALLEST_HALF_SIZE_M)
    return np.concatenate([np.stack(steps, 1), half_m.repeat(len(TIMES_S), 1)], axis=2)


def padded(futures: np.ndarray) -> np.ndarray:
    """The MOST_BODIES that come nearest to the road ahead. Absent ones have no size."""
    ahead = np.hypot(futures[..., 0] - futures[..., 0].clip(0, 30), futures[..., 1]).min(axis=1)
    kept = futures[ahead.argsort()[:MOST_BODIES]]
    return np.concatenate([kept, np.zeros((MOST_BODIES - len(kept), *futures.shape[1:]))])


def _state(box: Box) -> tuple[float, ...]:
    return (*box.position[:2], box.yaw, *box.velocity_mps)


def _matters(box: Box) -> bool:
    return (
        box.extent[2] >= DRIVEN_OVER_HALF_HEIGHT_M and abs(box.position[2]) < ON_EGOS_LEVEL_WITHIN_M
    )


def _follows(box: Box) -> bool:
    x_m, y_m, _ = box.position
    return x_m < 0 and abs(y_m) < OWN_LANE_M and abs(box.yaw) < SAME_WAY_RAD
