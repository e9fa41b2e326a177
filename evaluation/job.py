"""What a run is, and the part of it that one process drives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from planner.route_files import Route
from planner.settings import Settings

REFUSED_EXIT_CODE = 2  # the runner will not drive this route, and its last line says why


@dataclass(frozen=True)
class Run:
    routes_file: Path
    routes: list[Route]
    repetitions: int
    agent_file: Path
    evaluator: Literal["builtin", "leaderboard"]
    server: tuple[str, int] | None  # None starts an embedded server for each route
    maps: list[Path]
    seed: int
    out: Path

    def jobs(self) -> list["Job"]:
        pairs = [(route, n) for route in self.routes for n in range(self.repetitions)]
        return [
            Job(
                index,
                route,
                repetition,
                self.seed + repetition,
                self.out / "routes" / f"{index:04}",
            )
            for index, (route, repetition) in enumerate(pairs)
        ]


@dataclass(frozen=True)
class Job:
    index: int
    route: Route
    repetition: int
    seed: int
    folder: Path

    @property
    def name(self) -> str:
        return f"RouteScenario_{self.route.id}_rep{self.repetition}"

    @property
    def outcome_file(self) -> Path:
        """Exists once the route is done, and is written last."""
        return self.folder / "outcome.json"


class Assignment(Settings):
    """What the built-in runner's process is told."""

    host: str
    port: int
    traffic_manager_port: int
    route: Route
    seed: int
    agent_file: Path
    agent_config: str
    results_file: Path
    progress_file: Path
