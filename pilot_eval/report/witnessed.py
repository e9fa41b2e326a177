"""All that was noted down of one drive."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from pilot_core.errors import InputError, first_fault
from pilot_core.road_options import RoadOption
from pilot_eval.hosted.notes import Tick
from pilot_eval.runs import track
from pilot_eval.runs.world_log import WorldLog, read_world_log


@dataclass(frozen=True)
class Witnessed:
    """Of someone else's drive, at most the route is known."""

    line_m: np.ndarray
    ticks: np.ndarray = field(default_factory=lambda: np.zeros((0, len(Tick._fields))))
    log: WorldLog | None = None

    @classmethod
    def read(cls, folder: Path) -> "Witnessed":
        try:
            line_m, ticks = track.read_line_m(folder), track.read_track(folder)
        except (ValueError, TypeError) as error:
            raise InputError(f"The track in {folder} is damaged: {first_fault(error)}") from error
        return cls(line_m, ticks, read_world_log(folder))

    @property
    def astray_m(self) -> np.ndarray:
        """How far the ego is from its route, at each tick."""
        return self._nearest_legs[1]

    @property
    def is_told_to_keep_lane(self) -> np.ndarray:
        """At each tick. Without a world log the route's commands are unknown, and it always is."""
        if not self.log:
            return np.ones(len(self.ticks), bool)
        return np.asarray(
            np.equal(self.log.route_options, RoadOption.LANEFOLLOW)[self._nearest_legs[0]]
        )

    @cached_property
    def _nearest_legs(self) -> tuple[np.ndarray, np.ndarray]:
        """The index of the route's nearest leg at each tick, and its distance."""
        if not (len(self.ticks) and len(self.line_m)):
            return np.zeros(len(self.ticks), int), np.zeros(len(self.ticks))
        # A long route has thousands of legs, so they are searched by a tree.
        ends_m = np.vstack([self.line_m, self.line_m[-1:]])
        legs = shapely.STRtree(shapely.linestrings(np.stack([ends_m[:-1], ends_m[1:]], axis=1)))
        places = shapely.points(self.ticks[:, track.POSITION])
        (_, nearest), apart_m = legs.query_nearest(places, return_distance=True, all_matches=False)
        return nearest, apart_m

    def tick_at(self, time_s: float) -> int:
        """The last one that is not later, or else the first."""
        return max(int(np.searchsorted(self.ticks[:, track.TIME], time_s + 1e-4, "right")) - 1, 0)
