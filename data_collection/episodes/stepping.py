"""A car with its rig and the expert, stepped in a world in this process."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.sensor_path import DenseRoute, SensorPath
from data_collection.dataset.records import FRAME_STEP_S, TICKS_PER_FRAME
from data_collection.episodes.local_actors import LocalVehicle
from data_collection.episodes.sensing import LocalSensors
from data_collection.expert.planning import TOP_SPEED_MPS, Expert, ExpertDecision
from data_collection.expert.snapshot import Snapshot
from data_collection.expert.world_reader import WorldReader
from pilot_core.frames import Pose
from pilot_eval.builtin.ego import EgoState
from planner.control import Control, ControlGains, Controller
from planner.localisation import MotionTracker, Readings
from planner.plan import Plan
from policy.rig import Rig, SensorSpec


@dataclass(frozen=True)
class Equipment:
    """What a car has on board. None of it changes what the rest of the world does."""

    rig: Rig | None = None
    sensor_specs: Sequence[SensorSpec] = ()  # the rig's, unless there are more
    also_observed_every: int = TICKS_PER_FRAME  # ticks, for a model that plans at another rate
    blind_until_tick: int = 0  # nothing is rendered before this one
    top_speed_mps: float = TOP_SPEED_MPS  # the expert's
    control: ControlGains | None = None


class SteppedCar:
    """It stands at a tick on which the car has been looked at, and has not yet been driven."""

    ego: EgoState
    is_over = is_out_of_time = False

    def __init__(
        self, car: LocalVehicle, dense: DenseRoute, equipment: Equipment, noise_seed: int
    ) -> None:
        self.car, self.world, self.dense, self.equipment = car, car.get_world(), dense, equipment
        rig = equipment.rig
        self.sensors = SensorPath(rig, dense) if rig else None
        specs = equipment.sensor_specs or (rig.specs() if rig else ())
        self._mounted = LocalSensors(car, list(specs), noise_seed)
        self._controller, self._motion = Controller(equipment.control), MotionTracker()
        self.ticks = -1
        self._expert_view: tuple[int, Snapshot, ExpertDecision] | None = None

    @property
    def time_s(self) -> float:
        return self.ego.time_s

    @property
    def pose(self) -> Pose:
        """The true one."""
        at = self.car.body.pose
        return Pose(at.x, at.y, math.radians(at.yaw_deg))

    @property
    def forward_mps(self) -> float:
        (cos, sin), (x_mps, y_mps, _) = self.car.body.pose.heading(), self.car.body.velocity_mps
        return math.copysign(self.ego.speed_mps, cos * x_mps + sin * y_mps)

    @cached_property
    def reader(self) -> WorldReader:
        reader = WorldReader(self.world, self.dense)
        reader.meet_new_actors(self.world)
        return reader

    def expert(self) -> tuple[Snapshot, ExpertDecision]:
        """What it sees and plans now. It keeps time by these calls, so make one in every step."""
        if self._expert_view is None or self._expert_view[0] != self.ticks:
            seen = self.reader.snapshot(self.world.frame)
            self._expert_view = self.ticks, seen, self._expert.decide(seen)
        return self._expert_view[1:]

    def following(self, plan: Plan) -> Callable[[], Control]:
        """For `step`."""
        self._controller.follow(plan, self.pose, self.time_s)
        return lambda: self._controller.step(self.pose, self.forward_mps, self.time_s)

    def step(self, control_now: Callable[[], Control]) -> None:
        """One planning interval, or less if the drive ends. It asks for each tick's control."""
        for _ in range(TICKS_PER_FRAME):
            self._act(control_now())
            if self.is_over:
                return
            self._next_tick()

    def _act(self, control: Control) -> None:
        raise NotImplementedError

    def _move_on(self) -> EgoState:
        """Tick the world, and look at the car."""
        raise NotImplementedError

    @cached_property
    def _expert(self) -> Expert:
        top_speed_mps = self.equipment.top_speed_mps
        return Expert(self.reader.line, top_speed_mps, FRAME_STEP_S, self._start_m())

    def _start_m(self) -> float:
        return 0.0

    def _next_tick(self) -> None:
        self.ego = ego = self._move_on()
        self.ticks += 1
        turning_radps = math.radians(self.car.body.yaw_rate_dps)
        self.motion = self._motion.update(
            Readings(ego.time_s, 0, 0, 0, turning_radps, self.forward_mps)
        )
        if self.sensors:
            data = self._mounted.read(*map(self._is_observed, (self.ticks, self.ticks + 1)))
            self.sensors.update(data, ego.time_s)

    def _is_observed(self, tick: int) -> bool:
        is_due = tick % TICKS_PER_FRAME == 0 or tick % self.equipment.also_observed_every == 0
        return is_due and tick >= self.equipment.blind_until_tick
