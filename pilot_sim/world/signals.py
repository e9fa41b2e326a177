"""Traffic lights and signs, and the turns that a junction's lights take."""

from enum import IntEnum

import carla

from pilot_sim.world.actors import Actor, Vehicle
from pilot_sim.world.blueprint import Blueprint
from pilot_sim.world.lanes import pose_of
from pilot_sim.world.pose import Pose3d

TRIGGER_SETBACK_M = 3.0  # from the stop line to the trigger's middle, as in CARLA
TRIGGER_HALF_LENGTH_M = 1.5  # as in CARLA
TRIGGER_HALF_HEIGHT_M = 1.0  # as in CARLA
TRIGGER_HALF_WIDTH_M = 1.3  # under half a lane, so that the box stays out of the next one

FAR_SIDE_M = 6.0  # a pole this far past its trigger is across the junction, and gets a mast
POLE_HEAD_HEIGHT_M = 2.7  # shows over a car in front
MAST_HEAD_HEIGHT_M = 5.3  # the tallest vehicle passes under it
HEAD_HALF_SIZE_M = (0.15, 0.24, 0.58)


class Colour(IntEnum):
    RED = 0
    YELLOW = 1
    GREEN = 2
    OFF = 3
    UNKNOWN = 4


# CARLA's defaults. Red is only the time for which all are red, before the next phase's green.
DURATIONS_S = {Colour.GREEN: 10.0, Colour.YELLOW: 3.0, Colour.RED: 2.0}


class SignalActor(Actor):
    """A pole beside the road. Its box lies across the lanes that it governs."""

    has_pole = True
    is_hand_placed = False  # only then is that box the trigger volume which clients are told

    def __init__(
        self, type_id: str, opendrive_id: str, pole: Pose3d, triggers: list[carla.Waypoint]
    ) -> None:
        self.opendrive_id = opendrive_id
        self.triggers = [pose_of(waypoint) for waypoint in triggers]
        self.lane_width_m: float = triggers[0].lane_width
        self.traffic_yaw_deg = self.triggers[0].yaw_deg
        # The client finds the stop waypoints by sampling the box along its x axis, so that
        # axis must run across the lanes.
        pose = Pose3d(pole.x, pole.y, pole.z, yaw_deg=self.traffic_yaw_deg + 90.0)
        super().__init__(Blueprint(type_id), {}, pose)
        local = [pose.to_local_xy(trigger.x, trigger.y) for trigger in self.triggers]
        low_m, high_m = min(local)[0], max(local)[0]
        self.centre_m = ((low_m + high_m) / 2, local[0][1], self.triggers[0].z - pole.z + 1.0)
        across_m = (high_m - low_m) / 2 + TRIGGER_HALF_WIDTH_M
        self.half_size_m = (across_m, TRIGGER_HALF_LENGTH_M, TRIGGER_HALF_HEIGHT_M)

    def governs(self, vehicle: Vehicle) -> bool:
        pose, reach_m = vehicle.pose, TRIGGER_HALF_LENGTH_M + vehicle.half_size_m[0]
        for trigger in self.triggers:
            ahead_m, right_m = trigger.to_local_xy(pose.x, pose.y)
            in_lane = abs(right_m) < self.lane_width_m / 2 and abs(pose.z - trigger.z) < 2.5
            if in_lane and abs(ahead_m) < reach_m:
                return True
        return False


class PaintedStop(SignalActor):
    """The word STOP on one lane."""

    has_pole = False

    def __init__(self, opendrive_id: str, lane: carla.Waypoint) -> None:
        super().__init__("traffic.stop", opendrive_id, pose_of(lane), [lane])


class SpeedSign(SignalActor):
    """A car that passes it keeps its limit until the next one."""

    def __init__(
        self, limit_kmh: float, opendrive_id: str, pole: Pose3d, triggers: list[carla.Waypoint]
    ) -> None:
        super().__init__(f"traffic.speed_limit.{limit_kmh:g}", opendrive_id, pole, triggers)
        self.limit_kmh = limit_kmh


class TrafficLight(SignalActor):
    def __init__(self, opendrive_id: str, pole: Pose3d, triggers: list[carla.Waypoint]) -> None:
        super().__init__("traffic.traffic_light", opendrive_id, pole, triggers)
        self.colour = Colour.RED
        self.durations_s = dict(DURATIONS_S)
        self.group = LightGroup([[self]])

    def heads(self) -> list[Pose3d]:
        """Where the lamp housings hang, facing the traffic: on the pole, and from its mast."""
        pose, facing_deg = self.pose, self.traffic_yaw_deg + 180.0
        x, y = pose.to_parent_xy(0.0, 0.25)
        heads = [Pose3d(x, y, pose.z + POLE_HEAD_HEIGHT_M, yaw_deg=facing_deg)]
        if self.centre_m[1] > FAR_SIDE_M:
            for trigger in self.triggers:
                x, y = pose.to_parent_xy(pose.to_local_xy(trigger.x, trigger.y)[0], 0.25)
                heads.append(Pose3d(x, y, pose.z + MAST_HEAD_HEIGHT_M, yaw_deg=facing_deg))
        return heads


class LightGroup:
    """One junction's lights. Its phases take turns through green, yellow and red."""

    def __init__(self, phases: list[list[TrafficLight]]) -> None:
        self.phases = phases
        self.lights = [light for phase in phases for light in phase]
        self.frozen = False
        self.has_changed = True  # in anything but `elapsed_s`, since clients were last told
        for light in self.lights:
            light.group = self
        self.reset()

    def reset(self) -> None:
        for light in self.lights:
            light.colour = Colour.RED
        self._phase = 0
        self._show(Colour.GREEN)

    def advance(self, dt_s: float) -> None:
        if self.frozen:
            return
        self.elapsed_s += dt_s
        lights = self.phases[self._phase]  # none, if the phase's lights govern no lane
        if self.elapsed_s <= (lights[0].durations_s if lights else DURATIONS_S)[self._stage]:
            return
        if self._stage == Colour.RED:
            self._phase = (self._phase + 1) % len(self.phases)
        self._show(Colour((self._stage - 1) % 3))

    def _show(self, colour: Colour) -> None:
        self._stage, self.elapsed_s, self.has_changed = colour, 0.0, True
        for light in self.phases[self._phase]:
            light.colour = colour
