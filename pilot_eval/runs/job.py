"""What a run is, and the part of it that one process drives."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pilot_core.route_files import Route
from pilot_core.settings import Settings
from pilot_eval.official.host import Host
from pilot_eval.runs.gpus import Gpu
from pilot_eval.scoring.rules import Rules

OUTCOME_FILE = "outcome.json"


def route_folder(out: Path, index: int) -> Path:
    return out / "routes" / f"{index:04}"


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Job:
    index: int  # among all of the run's, whichever shard drives it
    route: Route
    repetition: int
    seed: int
    folder: Path

    @property
    def name(self) -> str:
        return f"RouteScenario_{self.route.id}_rep{self.repetition}"

    @property
    def own_seed(self) -> int:
        """Unlike `seed`, it differs from route to route."""
        return zlib.crc32(f"{self.seed} {self.route.id}".encode())

    @property
    def outcome_file(self) -> Path:
        """Exists once the route is done, and is written last."""
        return self.folder / OUTCOME_FILE


@dataclass(frozen=True)
class Run:
    routes_file: Path
    routes: list[Route]
    repetitions: int
    shard: tuple[int, int]  # its number, and how many there are
    agent_file: Path
    track: str | None  # the agent's own, if none is given
    host: Host
    evaluator_file: Path | None  # the built-in runner has none
    benchmark: str | None
    rules: Rules
    rule_changes: list[str]  # where the evaluator is a fork that departs from them
    server: Literal["embedded", "carla"] | Address
    maps: list[Path]
    gpus: list[Gpu]
    workers: int
    timeout_s: float  # an evaluator that shows no sign of life for this long has hung
    max_game_s: float | None  # each drive is stopped then
    video: bool
    seed: int
    out: Path

    @property
    def evaluator(self) -> Literal["builtin", "leaderboard"]:
        return "leaderboard" if self.evaluator_file else "builtin"

    def all_jobs(self) -> list[Job]:
        pairs = [(route, n) for route in self.routes for n in range(self.repetitions)]
        return [
            Job(index, route, n, self.seed + n, route_folder(self.out, index))
            for index, (route, n) in enumerate(pairs)
        ]

    def jobs(self) -> list[Job]:
        """This shard's: every Nth route, so that any scheduler's tasks agree on who drives what."""
        number, count = self.shard
        return [job for job in self.all_jobs() if job.index // self.repetitions % count == number]


class Assignment(Settings):
    """What the built-in runner's process is told."""

    host: str
    port: int
    traffic_manager_port: int
    route: Route
    seed: int
    agent_file: Path
    agent_config: str
    track: str | None
    folder: Path
    video_encoder: list[str] | None
    max_game_s: float | None
