"""What our agents share as leaderboard agents."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import carla
import numpy as np

from agent.protocol import AutonomousAgent
from agent.sensor_path import DenseRoute, SensorData
from planner.control import Control
from planner.frames import Pose
from planner.gnss import GeoReference
from planner.target_points import RoadOption


def pose_of(transform: carla.Transform) -> Pose:
    location = transform.location
    return Pose(location.x, location.y, math.radians(transform.rotation.yaw))


def config_path(config: str) -> Path | None:
    """Bench2Drive's evaluator appends the name of every route so far to `--agent-config`."""
    given = config.partition("+RouteScenario_")[0]
    return Path(given) if given else None


class RouteAgent(AutonomousAgent):  # type: ignore[misc]
    """Evaluators call `set_global_plan`, then `setup`, `sensors`, `run_step` and `destroy`."""

    def set_global_plan(
        self,
        gps_plan: Sequence[tuple[dict[str, float], Any]],
        world_plan: Sequence[tuple[carla.Transform, Any]],
    ) -> None:
        # The base class would thin the plan, at a spacing that differs between evaluators.
        locations = [transform.location for transform, _ in world_plan]
        fix, start = gps_plan[0][0], pose_of(world_plan[0][0])
        self.route = DenseRoute(
            points_m=np.array([(at.x, at.y, at.z) for at in locations]),
            options=[RoadOption(option.value) for _, option in world_plan],
            start=start,
            geo_reference=GeoReference.from_plan_point(
                fix["lat"], fix["lon"], start.x_m, start.y_m
            ),
        )

    def run_step(self, input_data: SensorData, timestamp: float) -> carla.VehicleControl:
        throttle, steer, brake = self.drive(input_data, timestamp)
        return carla.VehicleControl(throttle=throttle, steer=steer, brake=brake)

    def drive(self, data: SensorData, time_s: float) -> Control:
        raise NotImplementedError
