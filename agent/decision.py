"""One decision of the learned agent, as its log holds it. Its picture is drawn from the same."""

import base64
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from agent.decision_picture import decision_picture
from agent.ranking_words import LoggedDecision
from planner.plan import Signal
from planner.prediction import Prediction
from planner.reranking.ranking import Candidate
from planner.reranking.weights import Scoring
from planner.tracking.contact import STANDING_WITHIN_M
from planner.tracking.tracker import Obstacles


@dataclass(frozen=True)
class Decision:
    prediction: Prediction
    candidates: list[Candidate]  # the chosen one first
    targets_m: np.ndarray
    scoring: Scoring = field(default_factory=Scoring)
    obstacles: Obstacles | None = None

    def described(self, with_fields: bool) -> LoggedDecision:
        chosen, scene = self.candidates[0], self.prediction.scene
        terms = dict.fromkeys(term for candidate in self.candidates for term in candidate.terms)
        entry: LoggedDecision = {
            "target_points_m": _rounded(self.targets_m),
            "chosen": chosen.name,
            "plan": {
                name: _rounded(getattr(chosen.plan, name)) for name in ("waypoints_m", "path_m")
            },
            "candidates": list(map(self._candidate, self.candidates)),
            "term_weights": {term: self.scoring.weight_of(term) for term in terms},
            "tracks": list(map(self._track, self._tracked_cells)),
        }
        if scene:
            entry["signal"] = {
                signal.name.lower(): _rounded(scene.signal[signal]) for signal in Signal
            }
            entry["stop_line_m"] = _rounded(scene.stop_line_m)
        if scene and with_fields:
            entry["fields_png"] = {
                "extent": scene.extent.model_dump(),
                "drivable": _png(scene.drivable),
                "occupancy": list(map(_png, scene.occupancy)),
            }
        return entry

    @cached_property
    def picture(self) -> np.ndarray:
        return decision_picture(self.described(with_fields=True))

    def _candidate(self, candidate: Candidate) -> dict[str, Any]:
        figures = {"score": candidate.score, **candidate.terms}
        described = {
            "name": candidate.name,
            "failed_gates": candidate.failed_gates,
            **{name: _rounded(value) for name, value in figures.items()},
            "waypoints_m": _rounded(candidate.plan.waypoints_m[4::5]),
        }
        if self.obstacles and (meeting := candidate.meeting):
            owners = (n for n, cells in enumerate(self._tracked_cells) if meeting.cell in cells)
            described["meets"] = {
                "in_s": _rounded(meeting.time_s),
                "track": next(owners, None),
                "cell_m": _rounded(self.obstacles.cells_m[meeting.cell]),
            }
        return described

    @cached_property
    def _tracked_cells(self) -> list[range]:
        """Each cluster that can fail a plan, the nearest first. Walls are left out."""
        if not self.obstacles or not len(self.obstacles.cells_m):
            return []
        cells_m, velocities_mps, centres_m = self.obstacles
        is_first = np.r_[True, (centres_m[1:] != centres_m[:-1]).any(axis=1)]
        starts = np.flatnonzero(is_first)
        ends = np.r_[starts[1:], len(cells_m)]
        apart_m = np.minimum.reduceat(np.linalg.norm(cells_m, axis=1), starts)
        moves = np.nan_to_num(velocities_mps[starts]).any(axis=1)
        counts = np.isfinite(centres_m[starts, 0]) & (moves | (apart_m < STANDING_WITHIN_M))
        return [range(starts[n], ends[n]) for n in np.argsort(apart_m) if counts[n]]

    def _track(self, cells: range) -> dict[str, Any]:
        assert self.obstacles
        cells_m = self.obstacles.cells_m[cells.start : cells.stop].astype(np.float32)
        return {
            "outline_m": _rounded(cv2.convexHull(cells_m)[:, 0], digits=1),
            "velocity_mps": _rounded(self.obstacles.velocities_mps[cells.start], digits=1),
        }


def _rounded(values: np.ndarray | float, digits: int = 3) -> object:
    """JSON has no NaN."""
    array = np.asarray(values, float)
    return array.round(digits).tolist() if np.isfinite(array).all() else None


def _png(values: np.ndarray) -> str:
    levels = (255 * np.nan_to_num(values)).round().astype(np.uint8)
    return base64.b64encode(cv2.imencode(".png", levels)[1].tobytes()).decode()
