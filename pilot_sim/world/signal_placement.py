"""Builds the lights and signs that CARLA has in a town, where it has them."""

import math
from collections.abc import Iterator

import carla

from pilot_sim.world import hand_built
from pilot_sim.world.lanes import pose_of
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signal_records import PAINTED_STOP_NAME, SignalRecords
from pilot_sim.world.signals import (
    TRIGGER_SETBACK_M,
    Colour,
    LightGroup,
    PaintedStop,
    SignalActor,
    SpeedSign,
    TrafficLight,
)
from pilot_sim.world.town import Town

# OpenDRIVE's signal types, as CARLA's SignalType has them.
SIGN_TYPE_IDS = {"206": "traffic.stop", "205": "traffic.yield"}
SPEED_SIGN_TYPE = "274"

MOST_LANES = 16  # bounds the search across a carriageway for the lanes of a speed sign
LONGEST_JUNCTION_M = 300  # bounds the walk back to a junction's entrance, in case its lanes loop
LONE_LIGHT_RED_S = 10.0  # CARLA's, for a light with no controller
SAME_APPROACH_M = 10.0  # a word lies up to 8 m past the trigger of its lane's own signal


def build_signals(town: Town) -> list[SignalActor]:
    records, level = town.signal_records, hand_built.level_of(town.name)
    references: dict[str, list[carla.Landmark]] = {}
    for landmark in town.map.get_all_landmarks():
        references.setdefault(landmark.id, []).append(landmark)
    lights = {
        name: TrafficLight(name, *place)
        for name in records.spawn_order
        if (place := _place(town, references.get(name, [])))
    }
    _group(lights, records, level)
    signs = [
        SignalActor(type_id, name, *place)
        for name, landmarks in sorted(references.items())
        if (type_id := SIGN_TYPE_IDS.get(landmarks[0].type))
        # The 0.9.15 client lists painted stops as signs, but the server spawns none for them.
        and PAINTED_STOP_NAME not in landmarks[0].name
        and (place := _place(town, landmarks))
    ]
    signals = [*lights.values(), *signs]
    painted = _painted_stops(town, records, level, signals) if level in hand_built.TOWNS else []
    signals = [*signals, *painted, *_speed_signs(town)]
    for signal in signals:
        signal.is_hand_placed = level in hand_built.TOWNS
    return signals


def _group(lights: dict[str, TrafficLight], records: SignalRecords, level: str) -> None:
    """A controller joins its junction's cycle when the first of its lights is spawned."""
    spawned_as = {name: index for index, name in enumerate(records.spawn_order)}
    alone = dict(lights)
    for phases in records.junctions:
        if level in hand_built.TOWNS:
            phases = hand_built.in_turn(level, phases)
        else:
            phases = sorted(phases, key=lambda names: min(spawned_as[name] for name in names))
        built = [[alone.pop(name) for name in names if name in lights] for names in phases]
        if any(built):
            LightGroup(built)
    for light in alone.values():
        light.durations_s[Colour.RED] = LONE_LIGHT_RED_S


def _painted_stops(
    town: Town, records: SignalRecords, level: str, signals: list[SignalActor]
) -> Iterator[PaintedStop]:
    """A word on a lane that already has a light or a sign is only paint."""
    places = [(word[0], _road_point(town, *word[1:])) for word in records.painted_stops]
    places += [("", carla.Location(*at_m)) for at_m in hand_built.UNMAPPED_STOPS_M.get(level, [])]
    triggers = [trigger for signal in signals for trigger in signal.triggers]
    for name, at in places:
        lane = town.map.get_waypoint(at, project_to_road=False) if at else None
        if lane and not any(_is_just_past(pose_of(lane), trigger) for trigger in triggers):
            yield PaintedStop(name, lane)


def _is_just_past(word: Pose3d, trigger: Pose3d) -> bool:
    is_same_way = abs(math.remainder(word.yaw_deg - trigger.yaw_deg, 360.0)) < 45.0
    return is_same_way and math.hypot(word.x - trigger.x, word.y - trigger.y) < SAME_APPROACH_M


def _road_point(town: Town, road_id: int, along_m: float, left_m: float) -> carla.Location | None:
    """A word in a junction often lies beside the road that lists it, on another's lane."""
    for lane_id in (1, -1):
        if lane := town.map.get_waypoint_xodr(road_id, lane_id, along_m):
            # A waypoint faces its lane's traffic, which has the centre lane on its left.
            pose, right_m = pose_of(lane), lane_id * left_m - lane.lane_width / 2
            return carla.Location(*pose.to_parent_xy(0.0, right_m), pose.z)
    return None


def _place(
    town: Town, references: list[carla.Landmark]
) -> tuple[Pose3d, list[carla.Waypoint]] | None:
    """A signal's pole and its triggers, if it governs any lane."""
    lanes = {(w.road_id, w.lane_id): w for mark in references for w in _triggers(town, mark)}
    if not lanes:
        return None
    triggers = [lanes[key] for key in sorted(lanes)]
    return _pole(town, references[0].transform.location, triggers), triggers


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
            yield _set_back(waypoint)


def _set_back(stop_line: carla.Waypoint) -> carla.Waypoint:
    """Where the trigger lies. On a very short road that is nearer, or it would be in a junction."""
    for setback_m in (TRIGGER_SETBACK_M, TRIGGER_SETBACK_M / 2, TRIGGER_SETBACK_M / 4):
        behind = stop_line.previous(setback_m)
        if behind and not behind[0].is_junction:
            return behind[0]
    return stop_line


def _pole(town: Town, location: carla.Location, triggers: list[carla.Waypoint]) -> Pose3d:
    """The map's position, unless that is in a lane. It stands as high as the road beside it."""
    nearest = town.map.get_waypoint(location)
    middle = nearest.transform.location
    if middle.distance_2d(location) > nearest.lane_width / 2 + 0.2:
        return Pose3d(location.x, location.y, middle.z)
    outer = max(triggers, key=lambda waypoint: abs(waypoint.lane_id))
    while (beside := outer.get_right_lane()) and beside.lane_type == carla.LaneType.Driving:
        outer = beside  # a signal may govern only an inner lane
    lane = pose_of(outer)
    return Pose3d(*lane.to_parent_xy(2.0, outer.lane_width / 2 + 0.9), lane.z)
