"""Traffic lights and signs, built from OpenDRIVE's signals."""

from collections.abc import Iterator
from enum import IntEnum

import carla

from simulator.world.actors import Actor, Vehicle
from simulator.world.blueprint import Blueprint
from simulator.world.lanes import pose_of
from simulator.world.pose import Pose
from simulator.world.town import Town

TYPE_IDS = {"1000001": "traffic.traffic_light", "206": "traffic.stop", "205": "traffic.yield"}
SPEED_SIGN_TYPE = "274"
MOST_LANES, LONGEST_JUNCTION_M = 16, 300
TRIGGER_SETBACK_M = 3.0
TRIGGER_HALF_LENGTH_M = 1.5
TRIGGER_HALF_WIDTH_M = 1.3
FAR_SIDE_M = 6.0
POLE_HEAD_HEIGHT_M, MAST_HEAD_HEIGHT_M = 2.7, 5.3
HEAD_HALF_SIZE_M = (0.15, 0.24, 0.58)


class Colour(IntEnum):
    RED = 0
    YELLOW = 1
    GREEN = 2
    OFF = 3
    UNKNOWN = 4


class Signal(Actor):
    """A pole beside the road. Its bounding box is the trigger volume, which lies on the lanes."""

    def __init__(
        self, type_id: str, opendrive_id: str, pole: Pose, triggers: list[carla.Waypoint]
    ) -> None:
        self.opendrive_id = opendrive_id
        self.triggers = [pose_of(waypoint) for waypoint in triggers]
        self.lane_width_m: float = triggers[0].lane_width
        self.traffic_yaw_deg = self.triggers[0].yaw_deg
        # The client finds the stop waypoints by sampling the box along its x axis, so that
        # axis must run across the lanes.
        pose = Pose(pole.x, pole.y, self.triggers[0].z, yaw_deg=self.traffic_yaw_deg + 90.0)
        super().__init__(Blueprint(type_id), {}, pose)
        local = [pose.to_local_xy(trigger.x, trigger.y) for trigger in self.triggers]
        low_m, high_m = min(local)[0], max(local)[0]
        self.centre_m = ((low_m + high_m) / 2, local[0][1], 1.0)
        self.half_size_m = ((high_m - low_m) / 2 + TRIGGER_HALF_WIDTH_M, TRIGGER_HALF_LENGTH_M, 1.0)

    def governs(self, vehicle: Vehicle) -> bool:
        pose, reach_m = vehicle.pose, TRIGGER_HALF_LENGTH_M + vehicle.half_size_m[0]
        for trigger in self.triggers:
            ahead_m, right_m = trigger.to_local_xy(pose.x, pose.y)
            in_lane = abs(right_m) < self.lane_width_m / 2 and abs(pose.z - trigger.z) < 2.5
            if in_lane and abs(ahead_m) < reach_m:
                return True
        return False


class SpeedSign(Signal):
    """A car that passes it keeps its limit until the next one."""

    def __init__(
        self, limit_kmh: float, opendrive_id: str, pole: Pose, triggers: list[carla.Waypoint]
    ) -> None:
        super().__init__(f"traffic.speed_limit.{limit_kmh:g}", opendrive_id, pole, triggers)
        self.limit_kmh = limit_kmh


class TrafficLight(Signal):
    def __init__(
        self, type_id: str, opendrive_id: str, pole: Pose, triggers: list[carla.Waypoint]
    ) -> None:
        super().__init__(type_id, opendrive_id, pole, triggers)
        self.colour = Colour.RED
        self.durations_s = {Colour.GREEN: 10.0, Colour.YELLOW: 3.0, Colour.RED: 2.0}
        self.group = LightGroup([[self]])

    def heads(self) -> list[Pose]:
        """Where the lamp housings hang, facing the traffic: on the pole, and from its mast."""
        pose, facing_deg = self.pose, self.traffic_yaw_deg + 180.0
        x, y = pose.to_parent_xy(0.0, 0.25)
        heads = [Pose(x, y, pose.z + POLE_HEAD_HEIGHT_M, yaw_deg=facing_deg)]
        if self.centre_m[1] > FAR_SIDE_M:
            for trigger in self.triggers:
                x, y = pose.to_parent_xy(pose.to_local_xy(trigger.x, trigger.y)[0], 0.25)
                heads.append(Pose(x, y, pose.z + MAST_HEAD_HEIGHT_M, yaw_deg=facing_deg))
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
        if self.elapsed_s <= self.phases[self._phase][0].durations_s[self._stage]:
            return
        if self._stage == Colour.RED:
            self._phase = (self._phase + 1) % len(self.phases)
        self._show(Colour((self._stage - 1) % 3))

    def _show(self, colour: Colour) -> None:
        self._stage, self.elapsed_s, self.has_changed = colour, 0.0, True
        for light in self.phases[self._phase]:
            light.colour = colour


def build_signals(town: Town) -> list[Signal]:
    signals: list[Signal] = []
    for opendrive_type, type_id in TYPE_IDS.items():
        references: dict[str, list[carla.Landmark]] = {}
        for landmark in town.map.get_all_landmarks_of_type(opendrive_type):
            references.setdefault(landmark.id, []).append(landmark)
        for opendrive_id, landmarks in sorted(references.items()):
            lanes = {(w.road_id, w.lane_id): w for m in landmarks for w in _triggers(town, m)}
            if triggers := [lanes[key] for key in sorted(lanes)]:
                pole = _pole(town, landmarks[0].transform.location, triggers)
                kind = TrafficLight if type_id == "traffic.traffic_light" else Signal
                signals.append(kind(type_id, opendrive_id, pole, triggers))
    lights = {s.opendrive_id: s for s in signals if isinstance(s, TrafficLight)}
    for controllers in town.light_phases:
        phases = [[lights[name] for name in names if name in lights] for names in controllers]
        if any(phases):
            LightGroup([phase for phase in phases if phase])
    return [*signals, *_speed_signs(town)]


def _speed_signs(town: Town) -> Iterator[SpeedSign]:
    """A sign governs the carriageway that it stands beside. CARLA takes any unit for km/h."""
    landmarks = {m.id: m for m in town.map.get_all_landmarks_of_type(SPEED_SIGN_TYPE)}
    for opendrive_id, landmark in sorted(landmarks.items()):
        location = landmark.transform.location
        if not 0 < landmark.value < 1000 or not (nearest := town.map.get_waypoint(location)):
            continue
        side = 1 if nearest.lane_id > 0 else -1
        lane_ids = range(side, side * MOST_LANES, side)
        lanes = (town.map.get_waypoint_xodr(nearest.road_id, n, nearest.s) for n in lane_ids)
        if triggers := [w for w in lanes if w and w.lane_type == carla.LaneType.Driving]:
            yield SpeedSign(landmark.value, opendrive_id, _pole(town, location, triggers), triggers)


def _triggers(town: Town, landmark: carla.Landmark) -> Iterator[carla.Waypoint]:
    for validity in landmark.get_lane_validities():
        for lane_id in filter(None, range(min(validity), max(validity) + 1)):
            waypoint = town.map.get_waypoint_xodr(landmark.road_id, lane_id, landmark.s)
            if waypoint is None or waypoint.lane_type != carla.LaneType.Driving:
                continue
            for _ in range(10 * LONGEST_JUNCTION_M):
                if not (waypoint.is_junction and (behind := waypoint.previous(0.1))):
                    break
                waypoint = behind[0]
            yield from waypoint.previous(TRIGGER_SETBACK_M)[:1]


def _pole(town: Town, location: carla.Location, triggers: list[carla.Waypoint]) -> Pose:
    """The map's position, unless that is in a lane, as it is for signs painted on the road."""
    nearest = town.map.get_waypoint(location)
    if nearest.transform.location.distance_2d(location) > nearest.lane_width / 2 + 0.2:
        return Pose(location.x, location.y)
    outer = max(triggers, key=lambda waypoint: abs(waypoint.lane_id))
    while (beside := outer.get_right_lane()) and beside.lane_type == carla.LaneType.Driving:
        outer = beside  # a signal may govern only an inner lane
    return Pose(*pose_of(outer).to_parent_xy(2.0, outer.lane_width / 2 + 0.9))
