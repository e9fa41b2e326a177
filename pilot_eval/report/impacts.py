"""Finds the ego's collisions in a world log, and says who hit whom, from where and how fast.

An evaluator's message names only the other body, and leaves out a hit on an ego that stands.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from pilot_core.frames import Pose
from pilot_core.wording import in_kmh
from pilot_eval.report.bodies import AT_A_STAND_BELOW_MPS, as_sentence, can_meet, footprint, named
from pilot_eval.runs.world_log import Sighting, Visit, WorldLog

TOUCHING_M = 0.05  # two bodies may have drifted this far apart by the next frame
NEW_IMPACT_AFTER_S = 5.0  # as in the leaderboard, contact that goes on counts once
NEAR_ITS_PLACE_M = 3.0  # of a message's place: more than the ego drives between two frames
APPROACH_S = 1.0  # where the other was this long before tells where it came from
APPROACH_STEPS = 10  # between the last two frames, to find the sides that meet
CORNER_M = 0.4  # a touch this near to both an end and a side is on the corner
BOTH_ABOVE_MPS = 1.5  # if each closes in this fast, neither alone hit the other
ALONG_WITHIN_DEG = 45.0  # of the ego's heading, or of its opposite; otherwise a body crosses
BESIDE_FROM_M = 1.5  # to one side of the ego's middle
OPEN_DOOR = "open door"


@dataclass(frozen=True)
class Impact:
    log: WorldLog
    other: Visit
    frame: int  # the first at which they touch

    @property
    def time_s(self) -> float:
        return float(self.log.times_s[self.frame])

    @property
    def place_m(self) -> tuple[float, float]:
        state = self.log.ego.at(self.frame).state
        return state.x_m, state.y_m

    @property
    def ego_was_hit(self) -> bool:
        ours_mps, theirs_mps = self._closing_mps
        return theirs_mps > ours_mps and ours_mps < BOTH_ABOVE_MPS

    @property
    def words(self) -> str:
        ego, other = self._before
        our_part, their_part = self._parts
        them, motion = f"{named(other.actor)}, {self._their_motion()}", _own_motion(ego)
        is_glancing = bool(abs(self._towards_other @ ego.box_pose.rotation[:, 0]) < 0.5)
        is_glancing &= not self._crosses and their_part != OPEN_DOOR
        if self.ego_was_hit:
            verb = "side-swiped" if is_glancing else "hit"
            return as_sentence(f"{them}, {verb} the ego's {our_part}. The ego was {motion}")
        if min(self._closing_mps) >= BOTH_ABOVE_MPS:
            return f"The ego was {motion}. It and {them}, ran into each other at its {our_part}."
        verb = "scraped" if is_glancing else "hit"
        is_vehicle = other.actor.type_id.startswith("vehicle.")
        target = f"the {their_part} of {them}" if is_vehicle else them
        return f"The ego was {motion}. Its {our_part} {verb} {target}."

    @cached_property
    def _before(self) -> tuple[Sighting, Sighting]:
        """The ego and the other, with the velocities that they had before they touched."""
        frame = max(self.frame - 1, int(self.other.frames[0]))
        return self.log.ego.at(frame), self.other.at(frame)

    @cached_property
    def _towards_other(self) -> np.ndarray:
        """The unit vector across the last gap between them."""
        ego, other = self._before
        across_m = other.box_pose.position_m - ego.box_pose.position_m
        before_s = self.log.times_s[max(self.frame - 1, 0)]
        for time_s in np.linspace(before_s, self.time_s, APPROACH_STEPS):
            now = self.log.at(time_s)
            gap = shapely.shortest_line(*(footprint(now.get(b.actor.id, b)) for b in self._before))
            if gap.length < TOUCHING_M / 5:
                break
            across_m = np.diff(gap.coords, axis=0)[0]
        return np.asarray(across_m / max(float(np.linalg.norm(across_m)), 1e-9))

    @cached_property
    def _closing_mps(self) -> tuple[float, float]:
        """How fast the ego moves towards the other, and the other towards the ego."""
        ego, other = self._before
        if ego.speed_mps < AT_A_STAND_BELOW_MPS <= other.speed_mps:
            return 0.0, other.speed_mps
        if other.speed_mps < AT_A_STAND_BELOW_MPS:
            return ego.speed_mps, 0.0
        towards = self._towards_other
        return float(ego.velocity_mps @ towards), float(-other.velocity_mps @ towards)

    @property
    def _parts(self) -> tuple[str, str]:
        ego, other = self.log.ego.at(self.frame), self.other.at(self.frame)
        ours, theirs = footprint(ego), footprint(other)
        touch = (ours & theirs.buffer(ours.distance(theirs) + TOUCHING_M)).centroid
        return _part_of(ego, touch), _part_of(other, touch)

    @cached_property
    def _course_deg(self) -> float:
        """The other's, from the ego's heading. Positive is to the right."""
        ego, other = self._before
        forward, right = other.velocity_mps @ ego.box_pose.rotation
        stands = other.speed_mps < AT_A_STAND_BELOW_MPS
        heading_rad = other.box_pose.seen_from(ego.box_pose).yaw_rad
        return math.degrees(heading_rad if stands else math.atan2(right, forward))

    @property
    def _crosses(self) -> bool:
        return ALONG_WITHIN_DEG < abs(self._course_deg) < 180 - ALONG_WITHIN_DEG

    def _their_motion(self) -> str:
        _, other = self._before
        if other.speed_mps < AT_A_STAND_BELOW_MPS:
            return "which was standing"
        if self._crosses:
            course = f"crossing from the {'left' if self._course_deg > 0 else 'right'}"
        elif abs(self._course_deg) > 90:
            course = "oncoming"
        else:
            frame = max(self.log.frame_at(self.time_s - APPROACH_S), int(self.other.frames[0]))
            course = _same_way(self.other.at(frame), self.log.ego.at(frame))
        return f"{course} at {in_kmh(other.speed_mps)}"


def impacts_in(log: WorldLog) -> Iterator[Impact]:
    """With every vehicle and walker. A prop's box is too rough to tell."""
    for visit in log.visits:
        if visit.actor.type_id.startswith(("vehicle.", "walker.")):
            last_s = -math.inf
            for frame, gap_m in _gaps_m(log, visit).items():
                if gap_m <= TOUCHING_M:
                    if log.times_s[frame] - last_s > NEW_IMPACT_AFTER_S:
                        yield Impact(log, visit, frame)
                    last_s = log.times_s[frame]


def impact_with(log: WorldLog, actor_id: int, place_m: tuple[float, float]) -> Impact | None:
    """The one that an evaluator has recorded. It is where the two first came closest."""
    is_there = np.linalg.norm(log.ego_rows[:, :2] - place_m, axis=1) < NEAR_ITS_PLACE_M
    for visit in (visit for visit in log.visits if visit.actor.id == actor_id):
        if gaps_m := {n: gap_m for n, gap_m in _gaps_m(log, visit).items() if is_there[n]}:
            closest_m = max(min(gaps_m.values()), TOUCHING_M)
            return Impact(log, visit, next(n for n, gap_m in gaps_m.items() if gap_m <= closest_m))
    return None


def _gaps_m(log: WorldLog, visit: Visit) -> dict[int, float]:
    """Between the ego's box and another's, by frame, wherever the two are close."""
    frames = np.arange(visit.frames[0], visit.last_frame + 1)
    apart_m = np.linalg.norm(visit.rows_at(frames)[:, :2] - log.ego_rows[frames, :2], axis=1)
    reach_m = sum(math.hypot(*body.actor.half_size_m[:2]) for body in (visit, log.ego)) + 1.0
    pairs = ((n, visit.at(n), log.ego.at(n)) for n in frames[apart_m < reach_m].tolist())
    return {
        frame: footprint(other).distance(footprint(ego))
        for frame, other, ego in pairs
        if can_meet(other, ego)
    }


def _own_motion(ego: Sighting) -> str:
    if ego.speed_mps < AT_A_STAND_BELOW_MPS:
        return "standing"
    reverses = ego.velocity_mps @ ego.box_pose.rotation[:, 0] < 0
    return f"{'reversing' if reverses else 'driving'} at {in_kmh(ego.speed_mps)}"


def _same_way(other: Sighting, ego: Sighting) -> str:
    seen: Pose = other.box_pose.seen_from(ego.box_pose)
    side = f" on the {'right' if seen.y_m > 0 else 'left'}" * (abs(seen.y_m) > BESIDE_FROM_M)
    if abs(seen.x_m) < ego.actor.half_size_m[0]:
        return f"moving alongside{side}"
    return f"coming from behind{side}" if seen.x_m < 0 else f"going the same way ahead{side}"


def _part_of(body: Sighting, touch: shapely.Point) -> str:
    ahead_m, right_m = body.box_pose.to_local((touch.x, touch.y)).tolist()
    half_length_m, half_width_m, _ = body.actor.half_size_m
    end, side = "front" if ahead_m > 0 else "rear", "right" if right_m > 0 else "left"
    if body.state.doors and abs(right_m) > half_width_m + 2 * TOUCHING_M:
        return OPEN_DOOR
    if abs(ahead_m) < half_length_m - CORNER_M:
        return f"{side} side"
    return f"{end} {side} corner" if abs(right_m) > max(half_width_m - CORNER_M, CORNER_M) else end
