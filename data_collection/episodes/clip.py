"""Films a world around its ego, as an MP4. It does not ask what moves the actors."""

import os
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple

import cv2
import numpy as np

from agent import overhead
from agent.decision_picture import decision_picture, draw_chosen_plan, draw_tracks
from agent.overhead import write, write_key, write_on_plate
from agent.ranking_words import LoggedDecision
from data_collection.episodes import clip_views
from data_collection.episodes.clip_views import FollowingCamera, ground_pose
from pilot_core.files import PARTIAL_SUFFIX
from pilot_core.frames import Pose
from pilot_eval.hosted.filming import filmed_cameras
from pilot_eval.hosted.notes import Tick
from pilot_eval.runs import video
from pilot_eval.runs.video import PICTURES_PER_S, VIDEO_WIDTH_PX, VideoWriter
from pilot_sim.scene.scene import Scene
from pilot_sim.sensors.base import Moment
from pilot_sim.world.actors import Actor
from pilot_sim.world.world import World

MARK_COLOUR = (60, 60, 230)  # BGR
MARK_RADIUS_PX = 28  # clears the ego's box
MARK_SHOWN_S = (-0.3, 3.0)  # from its time; it begins early, since a drive may end with it
BANNER_CHARACTERS = 78
BANNER_LINE_PX = 20
KEY_HEIGHT_PX = 26
TIMELINE_HEIGHT_PX = 22
TIMELINE_MARGIN_PX = 64  # for the times at its ends


class InfractionMark(NamedTuple):
    time_s: float
    place_m: tuple[float, float]  # the ego's, in the world
    text: str


class TakenDecision(NamedTuple):
    logged: LoggedDecision
    time_s: float
    ego_pose: Pose  # the true one at that time, to which its plans and tracks are relative


class ClipWriter:
    """Use it in a `with`. The file appears whole when that ends, and not at all after an error."""

    def __init__(
        self,
        out: Path,
        world: World,
        scene: Scene,
        ego: Actor,
        *,
        route_m: np.ndarray,
        span_s: tuple[float, float],
        sensors: Iterable[Mapping[str, Any]] = (),
        marks: Iterable[InfractionMark] = (),
    ) -> None:
        """The RGB cameras among an agent's `sensors` are rendered too."""
        self.marks = list(marks)  # more may be added on the way
        self._out, self._ego, self._route_m, self._span_s = out, ego, route_m, span_s
        self._moment = Moment(world, scene, 1 / PICTURES_PER_S)
        self._chase = FollowingCamera(clip_views.CHASE_SPEC, clip_views.TOP_ROW_PX)
        specs = filmed_cameras(sensors)
        height_px = video.strip_height_px([int(s["width"]) / int(s["height"]) for s in specs])
        self._cameras = {str(spec["id"]): FollowingCamera(spec, height_px) for spec in specs}
        self._partial = out.with_name(f".clip.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
        self._writer = VideoWriter(self._partial, PICTURES_PER_S)

    def __enter__(self) -> "ClipWriter":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        try:
            self._writer.close()
            if kind is None:
                self._partial.replace(self._out)
        finally:
            self._partial.unlink(missing_ok=True)

    def add(
        self, tick: Tick, decision: TakenDecision | None = None, filmed: np.ndarray | None = None
    ) -> None:
        """Films the world as it is now. Call it `PICTURES_PER_S` times a game second.

        Give a `decision` every time, or never. `filmed` is the agent's own cameras and panel from
        the drive itself, and takes the place of those that would be drawn here.
        """
        top = np.hstack([self._from_behind(tick.time_s), self._from_above(tick.time_s, decision)])
        middle = self._agents_rows(decision) if filmed is None else [filmed]
        rows = [top, _key(decision is not None), *middle, self._timeline(tick.time_s)]
        self._writer.add(video.stacked(rows, tick))

    def _from_behind(self, time_s: float) -> np.ndarray:
        at, moment = self._ego.tick_pose, self._moment
        image = self._chase.picture(moment, at)
        self._chase.draw_boxes(image, moment, clip_views.bodies_near(moment.world, self._ego))
        write_on_plate(image, "Chase view", (8, 18))
        lines = [
            line
            for mark in self.marks
            if MARK_SHOWN_S[0] <= time_s - mark.time_s <= MARK_SHOWN_S[1]
            for line in textwrap.wrap(f"{mark.time_s:.1f} s: {mark.text}", BANNER_CHARACTERS)
        ]
        for row, line in enumerate(lines, start=2):
            write_on_plate(image, line, (8, BANNER_LINE_PX * row), plate=MARK_COLOUR)
        return image

    def _from_above(self, time_s: float, decision: TakenDecision | None) -> np.ndarray:
        view = clip_views.view_from_above(self._moment.world, self._ego, self._route_m)
        viewer = ground_pose(self._ego.tick_pose)
        if decision:
            seen_from = decision.ego_pose.seen_from(viewer)
            draw_chosen_plan(view, decision.logged, seen_from)
            draw_tracks(view, decision.logged, seen_from, time_s - decision.time_s)
        for mark in self.marks:
            if time_s - mark.time_s >= MARK_SHOWN_S[0]:
                centre_px = view.pixels(viewer.to_local(mark.place_m)).tolist()
                cv2.circle(view.image, centre_px, MARK_RADIUS_PX, MARK_COLOUR, 2, cv2.LINE_AA)
        write_on_plate(view.image, "From above", (8, 18))
        return view.image

    def _agents_rows(self, decision: TakenDecision | None) -> Sequence[np.ndarray]:
        pictures = {
            f"{name}, rendered again": camera.picture(self._moment, self._ego.tick_pose)
            for name, camera in self._cameras.items()
        }
        rows = [video.camera_strip(pictures)] if pictures else []
        return [*rows, decision_picture(decision.logged)] if decision else rows

    def _timeline(self, time_s: float) -> np.ndarray:
        bar, middle_px = _blank_row(TIMELINE_HEIGHT_PX), TIMELINE_HEIGHT_PX // 2
        (start_s, end_s), right_px = self._span_s, VIDEO_WIDTH_PX - TIMELINE_MARGIN_PX

        def at_px(when_s: float) -> tuple[int, int]:
            return round(np.interp(when_s, self._span_s, (TIMELINE_MARGIN_PX, right_px))), middle_px

        write(bar, f"{start_s:.0f} s", (12, middle_px + 5), overhead.FAINT)
        write(bar, f"{end_s:.0f} s", (right_px + 12, middle_px + 5), overhead.FAINT)
        cv2.line(bar, at_px(start_s), at_px(end_s), video.GROOVE, 3)
        cv2.line(bar, at_px(start_s), at_px(time_s), overhead.TEXT, 3)
        for mark in self.marks:
            if start_s <= mark.time_s <= end_s:
                cv2.circle(bar, at_px(mark.time_s), 6, MARK_COLOUR, -1, cv2.LINE_AA)
        return bar


def _key(has_decision: bool) -> np.ndarray:
    colours = {
        "ego": overhead.TEXT,
        "true box": clip_views.TRUE_BOX,
        "route": clip_views.ROUTE_BAND,
    }
    if has_decision:
        colours |= {"LiDAR track, and 1 s of travel": overhead.TRACKED, "plan": overhead.CHOSEN}
    colours |= {"infraction": MARK_COLOUR, "stop sign": clip_views.STOP_SIGN_BAR}
    row = _blank_row(KEY_HEIGHT_PX)
    end_px = write_key(row, colours, (12, 18))
    write(row, "A light is a bar in its colour.", (end_px, 18))
    return row


def _blank_row(height_px: int) -> np.ndarray:
    return np.full((height_px, VIDEO_WIDTH_PX, 3), overhead.BACKGROUND, np.uint8)
