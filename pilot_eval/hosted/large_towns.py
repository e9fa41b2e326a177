"""Spares an evaluator most of its start-up in a large town, and changes none of its results.

For every route it builds CARLA's route planner twice, each walking all of the town's lanes, and
parses the whole OpenDRIVE file for two numbers in its header.
"""

from __future__ import annotations

import gc
import hashlib
import inspect
import json
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Iterator, NamedTuple

from pilot_core.files import write_whole

if TYPE_CHECKING:
    import carla

# A large town is millions of lasting objects, which Python by default keeps searching for cycles.
ALLOCATIONS_PER_COLLECTION = 50_000
FEWEST_SEGMENTS = 1000  # a planner for fewer is built in a few tenths of a second


class Segment(NamedTuple):
    """What the planner found on one pair of `Map.get_topology`, short of the waypoints."""

    pair: int
    entry_m: list[float]
    exit_m: list[float]
    hops: int
    lane_change_hops: list[int]


def speed_up(cache: Path) -> None:
    """Call it once the evaluator is imported."""
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    routes = sys.modules.get("leaderboard.utils.route_manipulation")
    if routes:
        read_only_headers(routes)
    planners = sys.modules.get("agents.navigation.global_route_planner")
    if planners:
        remember_segments(planners.GlobalRoutePlanner, cache)


def read_only_headers(route_manipulation: Any) -> None:
    latlon_ref = route_manipulation._get_latlon_ref

    def latlon_ref_of_header(world: carla.World) -> Any:
        before, end_tag, _ = world.get_map().to_opendrive().partition("</header>")
        header = before + end_tag + "</OpenDRIVE>" if end_tag else before
        town = SimpleNamespace(to_opendrive=lambda: header)
        return latlon_ref(SimpleNamespace(get_map=lambda: town))

    route_manipulation._get_latlon_ref = latlon_ref_of_header


def remember_segments(planner_class: Any, cache: Path) -> None:
    """A later planner gets the same graph, and walks only the lanes that a route takes."""
    build_topology, link_lanes = planner_class._build_topology, planner_class._lane_change_link
    source = Path(inspect.getfile(planner_class)).read_bytes()

    def build_or_recall(planner: Any) -> None:
        pairs, hop_m = planner._wmap.get_topology(), planner._sampling_resolution
        planner._memo = memo = _Memo(cache, planner._wmap, pairs, hop_m, source)
        if memo.segments is None:
            build_topology(planner)
        else:
            planner._topology = [_recalled(pairs, segment, hop_m) for segment in memo.segments]

    def link_or_replay(planner: Any) -> None:
        memo, topology = planner._memo, planner._topology
        if memo.segments is None:
            changes = _lane_changes_noted(planner, link_lanes)
            memo.keep(topology, changes)
            return
        # The planner's own code makes the links again, from only the waypoints that gave one.
        planner._topology = [
            {**found, "path": _at_hops(found["entry"], segment.lane_change_hops, memo.hop_m)}
            for found, segment in zip(topology, memo.segments)
        ]
        link_lanes(planner)
        planner._topology = topology

    planner_class._build_topology, planner_class._lane_change_link = build_or_recall, link_or_replay


class _Memo:
    """One file for each town and hop, so that the cache cannot grow without end."""

    def __init__(
        self, cache: Path, town: carla.Map, pairs: list[Any], hop_m: float, source: bytes
    ) -> None:
        self.hop_m, self._pairs = hop_m, pairs
        self._path = cache / f"{Path(town.name).name}-{float(hop_m)}.json"
        digest = hashlib.sha256(source + Path(__file__).read_bytes())
        digest.update(town.to_opendrive().encode())
        digest.update(str([(first.id, last.id) for first, last in pairs]).encode())
        self._key = digest.hexdigest()
        self.segments: list[Segment] | None = None
        with suppress(OSError, ValueError, KeyError):
            self.segments = [
                Segment(*row) for row in json.loads(self._path.read_bytes())[self._key]
            ]

    def keep(self, topology: list[dict[str, Any]], lane_changes: set[int]) -> None:
        if len(topology) < FEWEST_SEGMENTS:
            return
        numbers = {(first.id, last.id): n for n, (first, last) in enumerate(self._pairs)}
        segments = []
        for found in topology:
            path = found["path"]
            walked = islice(_walk(found["entry"], self.hop_m), len(path))
            if [waypoint.id for waypoint in walked] != [waypoint.id for waypoint in path]:
                return  # someone's own planner, which walks its lanes in another way
            segments.append(
                Segment(
                    numbers[found["entry"].id, found["exit"].id],
                    list(found["entryxyz"]),
                    list(found["exitxyz"]),
                    len(path),
                    [hop for hop, waypoint in enumerate(path) if id(waypoint) in lane_changes],
                )
            )
        with suppress(OSError):  # a cache that cannot be written only slows
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self._path, json.dumps({self._key: segments}).encode())


def _lane_changes_noted(planner: Any, link_lanes: Any) -> set[int]:
    """Links the lanes, and returns the `id` of each waypoint where it made a link."""
    noted, add_edge = set(), planner._graph.add_edge

    def add_and_note(*nodes: int, **edge: Any) -> None:
        noted.add(id(edge["entry_waypoint"]))
        add_edge(*nodes, **edge)

    planner._graph.add_edge = add_and_note
    link_lanes(planner)
    del planner._graph.add_edge
    return noted


def _recalled(pairs: list[Any], segment: Segment, hop_m: float) -> dict[str, Any]:
    entry, leaving = pairs[segment.pair]
    return {
        "entry": entry,
        "exit": leaving,
        "entryxyz": tuple(segment.entry_m),
        "exitxyz": tuple(segment.exit_m),
        "path": _LazyPath(entry, hop_m, segment.hops),
    }


def _walk(waypoint: carla.Waypoint, hop_m: float) -> Iterator[carla.Waypoint]:
    onward = waypoint.next(hop_m)
    while onward:
        yield onward[0]
        onward = onward[0].next(hop_m)


def _at_hops(entry: carla.Waypoint, hops: list[int], hop_m: float) -> list[carla.Waypoint]:
    walked = list(islice(_walk(entry, hop_m), max(hops, default=-1) + 1))
    return [walked[hop] for hop in hops]


class _LazyPath:
    """A list of waypoints that knows its length, and is walked when it is first read."""

    def __init__(self, entry: carla.Waypoint, hop_m: float, hops: int) -> None:
        self._entry, self._hop_m, self._hops = entry, hop_m, hops
        self._walked: list[carla.Waypoint] = []

    def _waypoints(self) -> list[carla.Waypoint]:
        if not self._walked:
            self._walked = list(islice(_walk(self._entry, self._hop_m), self._hops))
        return self._walked

    def __len__(self) -> int:
        return self._hops

    def __getitem__(self, index: Any) -> Any:
        return self._waypoints()[index]

    def __add__(self, after: list[carla.Waypoint]) -> list[carla.Waypoint]:
        return self._waypoints() + after

    def __radd__(self, before: list[carla.Waypoint]) -> list[carla.Waypoint]:
        return before + self._waypoints()
