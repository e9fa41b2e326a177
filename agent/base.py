"""What our agents share as leaderboard agents."""

import inspect
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import carla
import numpy as np

from agent.metric_info import SAVE_NAME_START, MetricLog
from agent.protocol import AutonomousAgent
from agent.sensor_path import DenseRoute, SensorData
from pilot_core.frames import Pose
from pilot_core.gnss import GeoReference
from pilot_core.road_options import RoadOption
from planner.control import Control
from policy.rig import SensorSpec


def pose_of(transform: carla.Transform) -> Pose:
    location = transform.location
    return Pose(location.x, location.y, math.radians(transform.rotation.yaw))


class RouteAgent(AutonomousAgent):  # type: ignore[misc]
    """Takes every evaluator's calls. docs/leaderboard.md has their arguments and their order.

    The route may come before `setup` or after `sensors`, so only `drive` may count on it.
    """

    def __init__(self, *arguments: Any) -> None:
        """2.x gives a host, a port and a debug level. 1.0 and the forks give the config first."""
        has_address = len(arguments) == 3
        self.address: tuple[str, int] | None = arguments[:2] if has_address else None
        self._config = "" if has_address or not arguments else arguments[0]
        self._metrics: MetricLog | None = None
        if len(inspect.signature(super().__init__).parameters) == 1:  # 1.0's, which calls setup
            super().__init__(self._config)
        else:
            super().__init__(*(arguments if has_address else ("", 0, False)))

    def __call__(self, *_: object) -> carla.VehicleControl:
        return super().__call__()

    def setup(self, config: str, *_: object) -> None:
        # Bench2Drive's evaluator appends the name of every route so far.
        given = config.partition(SAVE_NAME_START)[0]
        self._specs = self.configure(Path(given) if given else None)
        self._metrics = MetricLog(config, getattr(self, "get_metric_info", None))

    def sensors(self) -> list[SensorSpec]:
        if self._metrics is None:
            self.setup(self._config)
        return self._specs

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

    def run_step(self, data: SensorData, time_s: float, *_: object) -> carla.VehicleControl:
        control = self.drive(data, time_s)
        if self._metrics:
            self._metrics.add_step()
        return carla.VehicleControl(**control._asdict())

    def destroy(self, *_: object) -> None:
        if self._metrics:
            self.close()
            self._metrics.write()

    def configure(self, config: Path | None) -> list[SensorSpec]:
        raise NotImplementedError

    def drive(self, data: SensorData, time_s: float) -> Control:
        raise NotImplementedError

    def close(self) -> None:
        pass
