"""A town's road network, read from OpenDRIVE with the `carla` wheel's offline map."""

from functools import cached_property, lru_cache, partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

import carla

from pilot_sim.cache import key_of, remembered
from pilot_sim.errors import SimulatorError
from pilot_sim.world.grid import TILE_M, Cell, Grid, cells_within
from pilot_sim.world.lanes import Stretch, sample_lanes
from pilot_sim.world.survey import parsed_map, survey_town

STRETCH_REACH_M = 36.0  # from its middle, on the widest of roads
CACHED_STRETCHES = 4096  # neighbouring tiles share them; all of a large town's would fill memory
REMEMBERED_FROM_BYTES = 2**20  # a smaller file is surveyed in about a tenth of a second
WORLD_CODE = "pilot_sim/world/*.py"


class Town:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """`content` is for a town that a client sent, of which `path` is only the name."""
        self.name = path.stem
        try:
            content = path.read_bytes() if content is None else content
            work_out = partial(survey_town, self.name, content)
            is_large = len(content) >= REMEMBERED_FROM_BYTES
            survey = remembered(key_of(content, WORLD_CODE), work_out) if is_large else work_out()
        except (OSError, ValueError, RuntimeError, ParseError) as error:
            raise SimulatorError(f"{path} is not readable OpenDRIVE: {error}.") from error
        self.opendrive = survey.rewritten or content.decode()
        self.surveys_m = survey.points_m
        self.spawn_points = survey.spawn_points
        self.signal_records = survey.signal_records
        self.lanes_of = lru_cache(CACHED_STRETCHES)(lambda s: sample_lanes(self.map, s))
        self.junctions: dict[int, list[Stretch]] = {}
        self.stretches: Grid[Stretch] = Grid()
        for stretch, points_m in self.surveys_m.items():
            self.stretches.add(stretch, *points_m[len(points_m) // 2, :2].tolist())
            if stretch.junction_id != -1:
                self.junctions.setdefault(stretch.junction_id, []).append(stretch)

    @cached_property
    def map(self) -> carla.Map:
        return parsed_map(self.name, self.opendrive)

    @cached_property
    def origin(self) -> carla.GeoLocation:
        return self.map.transform_to_geolocation(carla.Location())

    def stretches_near(self, tile: Cell, margin_m: float) -> list[Stretch]:
        """All that may come within a margin of a tile."""
        x, y = ((index + 0.5) * TILE_M for index in tile)
        reach_m = TILE_M / 2 + margin_m + STRETCH_REACH_M
        found = (s for cell in cells_within(x, y, reach_m) for s in self.stretches.in_cell(cell))
        starts = ((s, self.surveys_m[s][0].tolist()) for s in found)
        return [s for s, at in starts if max(abs(at[0] - x), abs(at[1] - y)) < reach_m + 14]
