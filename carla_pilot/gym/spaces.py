"""What the environment observes, and how it takes an action. docs/episodes.md describes both."""

from typing import Any

import numpy as np
from gymnasium import spaces

from data_collection.dataset.arrays import MOST_LIDAR_POINTS, MOST_POINTS_PER_RADAR
from data_collection.episodes import state
from planner.control import Control
from planner.localisation import Motion
from planner.plan import WAYPOINTS, Plan, Signal
from policy.observation import RADAR_COLUMNS
from policy.rig import Rig

FARTHEST_VALUE = 1e6  # no distance or speed comes near it, and Gymnasium wants a bound
REVERSES_ABOVE = 0.5  # so that an action near zero drives forwards
FARTHEST_PLAN_M = 200.0


def _numbers(*shape: int) -> spaces.Box:
    return spaces.Box(-FARTHEST_VALUE, FARTHEST_VALUE, shape, np.float32)


def observation_space(rig: Rig | None) -> spaces.Space[Any]:
    parts: dict[str, spaces.Space[Any]] = {
        "motion": _numbers(len(Motion._fields)),
        "target_points_m": _numbers(2, 2),
    }
    if rig is None:
        parts["boxes"] = _numbers(state.STATE_BOXES, state.BOX_COLUMNS)
        parts["lanes"] = _numbers(state.STATE_LANE_POINTS, 4)
        parts["route_m"] = _numbers(len(state.ROUTE_AHEAD_M), 2)
        parts["signal"] = spaces.Discrete(len(Signal))
        return spaces.Dict(parts | {"stop_line_m": _numbers(1), "speed_limit_mps": _numbers(1)})
    for camera in rig.cameras:
        parts[camera.id] = spaces.Box(0, 255, (*rig.size_px(camera)[::-1], 3), np.uint8)
    if rig.lidar:
        parts["lidar_m"] = _numbers(MOST_LIDAR_POINTS, 3)
        parts["lidar_count"] = spaces.Box(0, MOST_LIDAR_POINTS, (1,), np.int64)
    if most := MOST_POINTS_PER_RADAR * len(rig.radars):
        parts["radar"] = _numbers(most, RADAR_COLUMNS)
        parts["radar_count"] = spaces.Box(0, most, (1,), np.int64)
    return spaces.Dict(parts)


def action_space(kind: str) -> spaces.Box:
    if kind == "control":
        return spaces.Box(-1.0, 1.0, (3,), np.float32)
    return spaces.Box(-FARTHEST_PLAN_M, FARTHEST_PLAN_M, (2, WAYPOINTS, 2), np.float32)


def control_from(action: np.ndarray) -> Control:
    pedal, steer, gear = action.clip(-1, 1).tolist()
    return Control(max(pedal, 0.0), steer, max(-pedal, 0.0), gear > REVERSES_ABOVE)


def plan_from(action: np.ndarray) -> Plan:
    return Plan(*action.astype(float))


def action_for(answer: Control | Plan) -> np.ndarray:
    if isinstance(answer, Plan):
        return np.array([answer.waypoints_m, answer.path_m], np.float32)
    return np.array([answer.throttle - answer.brake, answer.steer, answer.reverse], np.float32)
