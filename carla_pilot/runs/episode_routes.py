"""The keywords that say where episodes are played."""

from pathlib import Path

from pydantic import Field

from carla_pilot import choices
from carla_pilot.keywords import Keywords, Several
from carla_pilot.lookup import map_folders
from data_collection.episodes.situations import GeneratedRoutes, GivenRoutes
from pilot_core.errors import InputError
from pilot_core.files import sha256
from pilot_core.route_files import read_routes
from pilot_sim.towns import Towns


class EpisodeRoutes(Keywords):
    town: Several[str]
    maps: Several[Path]
    cars: int = Field(ge=0, le=choices.MOST_EPISODE_CARS)
    family: Several[str] = Field(default_factory=list)
    routes: Path | None = None
    routes_subset: str = ""
    allow_benchmark_routes: bool = False

    @property
    def towns(self) -> Towns:
        return Towns(map_folders(self.maps))

    @property
    def town_names(self) -> list[str]:
        return list(dict.fromkeys(self.town)) or [choices.EPISODE_TOWN]

    def source(self) -> GeneratedRoutes | GivenRoutes:
        """It loads the towns."""
        if not self.routes:
            if self.routes_subset:
                raise InputError("--routes-subset picks from --routes, which is missing.")
            return GeneratedRoutes(self.towns, self.town_names, self.family)
        if self.town or self.family:
            raise InputError(
                "A routes file has its own towns and scenarios. Drop --town and --family."
            )
        routes = read_routes(self.routes, self.routes_subset)
        return GivenRoutes(self.towns, routes, self.allow_benchmark_routes)

    def description(self, town_names: list[str]) -> dict[str, object]:
        return {
            "towns_sha256": {name: sha256(self.towns.file(name)) for name in town_names},
            "routes_sha256": sha256(self.routes) if self.routes else None,
            "families": self.family,
            "cars": self.cars,
        }
