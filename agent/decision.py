"""One decision of the learned agent, for its log and for its video."""

import base64
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from agent import overhead
from agent.overhead import Overhead, write
from planner.bev import BevExtent
from planner.plan import Signal
from planner.prediction import Prediction
from planner.reranking.ranking import Candidate

BLIND_EXTENT = BevExtent(behind_m=16, ahead_m=48, side_m=20)
MAP_WIDTH_PX = 640
TABLE_WIDTH_PX = 512
ROW_PX = 19
ROWS_IN_FULL = 17
COLUMNS_PX = {"candidate": 12, "in 2 s": 112, "conf.": 170, "hit": 222, "road": 270, "score": 318}
GATES_PX = 372
BRIEF_COLUMNS = 4


@dataclass(frozen=True)
class Decision:
    prediction: Prediction
    candidates: list[Candidate]  # the chosen one first
    targets_m: np.ndarray

    def described(self, with_fields: bool) -> dict[str, object]:
        chosen, scene = self.candidates[0], self.prediction.scene
        entry: dict[str, object] = {
            "target_points_m": _rounded(self.targets_m),
            "chosen": chosen.name,
            "plan": {
                name: _rounded(getattr(chosen.plan, name)) for name in ("waypoints_m", "path_m")
            },
            "candidates": [
                {
                    "name": candidate.name,
                    "failed_gates": candidate.failed_gates,
                    **{
                        k: _rounded(v)
                        for k, v in {"score": candidate.score, **candidate.terms}.items()
                    },
                    "waypoints_m": _rounded(candidate.plan.waypoints_m[4::5]),
                }
                for candidate in self.candidates
            ],
        }
        if scene:
            entry["signal"] = {
                signal.name.lower(): _rounded(scene.signal[signal]) for signal in Signal
            }
            entry["stop_line_m"] = _rounded(scene.stop_line_m)
        if scene and with_fields:
            entry["fields_png"] = {
                "drivable": _png(scene.drivable),
                "occupancy": list(map(_png, scene.occupancy)),
            }
        return entry

    @cached_property
    def picture(self) -> np.ndarray:
        scene = self.prediction.scene
        extent = scene.extent if scene else BLIND_EXTENT
        view = Overhead(extent, MAP_WIDTH_PX / extent.size_m[0])
        if scene:
            view.road_and_bodies(scene.drivable, scene.occupancy)
        for candidate in reversed(self.candidates):
            view.plan(
                candidate.plan, self._colour(candidate), 4 if candidate is self.candidates[0] else 2
            )
        view.targets(self.targets_m)
        height_px = max(len(view.image), ROW_PX * (ROWS_IN_FULL + 4))
        image = np.full(
            (height_px, MAP_WIDTH_PX + TABLE_WIDTH_PX, 3), overhead.BACKGROUND, np.uint8
        )
        image[: len(view.image), :MAP_WIDTH_PX] = view.with_ego()
        self._write_table(image[:, MAP_WIDTH_PX:])
        return image

    def _colour(self, candidate: Candidate) -> overhead.Colour:
        if candidate is self.candidates[0]:
            return overhead.CHOSEN
        return overhead.FAINT if candidate.failed_gates else overhead.CANDIDATE

    def _write_table(self, image: np.ndarray) -> None:
        if (scene := self.prediction.scene) and (signal := Signal(int(scene.signal.argmax()))):
            name = signal.name.lower().replace("_", " ")
            write(
                image, f"{name} at {scene.stop_line_m:.0f} m, {scene.signal[signal]:.0%}", (12, 22)
            )
        if len(self.prediction.plans) > ROWS_IN_FULL:
            for number, candidate in enumerate(self.candidates):
                column, row = divmod(number, ROWS_IN_FULL)
                at_px = (12 + column * TABLE_WIDTH_PX // BRIEF_COLUMNS, ROW_PX * (row + 3))
                write(
                    image, f"{candidate.name} {candidate.score:.1f}", at_px, self._colour(candidate)
                )
            return
        for title, left_px in (*COLUMNS_PX.items(), ("failed gate", GATES_PX)):
            write(image, title, (left_px, 3 * ROW_PX), overhead.FAINT)
        for row, candidate in enumerate(self.candidates[:ROWS_IN_FULL], start=4):
            terms = dict.fromkeys(("confidence", "collision", "off_road"), 0.0) | candidate.terms
            shares = np.exp(terms["confidence"]), terms["collision"], 1 - terms["off_road"]
            cells = [candidate.name, f"{candidate.plan.travelled_m[20]:.0f} m"]
            cells += [*(f"{share:.0%}" for share in shares), f"{candidate.score:.1f}"]
            cells += candidate.failed_gates[:1]
            for text, left_px in zip(cells, (*COLUMNS_PX.values(), GATES_PX), strict=False):
                write(image, text, (left_px, ROW_PX * row + 4), self._colour(candidate))


def _rounded(values: np.ndarray | float) -> object:
    """JSON has no NaN."""
    array = np.asarray(values, float)
    return array.round(3).tolist() if np.isfinite(array).all() else None


def _png(field: np.ndarray) -> str:
    levels = (255 * np.nan_to_num(field)).round().astype(np.uint8)
    return base64.b64encode(cv2.imencode(".png", levels)[1].tobytes()).decode()
