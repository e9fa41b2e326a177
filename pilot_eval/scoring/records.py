"""One drive's record, as every evaluator writes it."""

import re
from collections import Counter
from functools import cached_property
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from pilot_core.infractions import MINIMUM_SPEED
from pilot_eval.scoring.results import (
    AGENT_CRASHED,
    AGENT_NOT_SET_UP,
    SENSORS_INVALID,
    SIMULATION_CRASHED,
)

Key = tuple[str, int]  # a route's id in its routes file, and the repetition
Percent = Annotated[float, Field(ge=0, le=100.001)]  # a little over, for others' rounding
_NAME = re.compile(r"(?:RouteScenario_)?(.*?)(?:_rep(\d{1,4}))?", re.DOTALL)


class Foreign(BaseModel):
    """Part of a file that others write, and add keys to."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class RouteScores(Foreign):
    score_route: Percent
    score_penalty: float = Field(ge=0, le=1.001)
    score_composed: Percent


class Meta(Foreign):
    route_length: float = 0.0
    duration_game: float = 0.0
    duration_system: float = 0.0


class Drive(Foreign):
    route_id: str
    status: str
    infractions: dict[str, list[str]]
    scores: RouteScores
    meta: Meta = Meta()
    num_infractions: int | None = None  # from 2.0 on
    # Bench2Drive's.
    scenario_name: str = ""
    town_name: str = ""
    save_name: str = ""
    # Ours.
    scenario_types: tuple[str, ...] = ()
    skipped_scenarios: int = 0
    skipped_scenario_types: tuple[str, ...] = ()
    route_sha256: str = ""
    agent_error: str = ""
    invalid_controls: int = 0
    track: str = ""
    comfort: float | None = None
    folder: str = Field("", pattern=r"^(routes/\d+)?$")

    @field_validator("infractions")
    @classmethod
    def _spelt_as_today(cls, given: dict[str, list[str]]) -> dict[str, list[str]]:
        return {key.replace("_vehicles_", "_vehicle_"): value for key, value in given.items()}

    @cached_property
    def key(self) -> Key:
        parts = _NAME.fullmatch(self.route_id)
        assert parts
        return parts[1], int(parts[2] or 0)

    @property
    def kinds(self) -> tuple[str, ...]:
        """Its scenario types. Bench2Drive names a scenario for its type and a number."""
        named = re.sub(r"_\d+$", "", self.scenario_name)
        return self.scenario_types or ((named,) if named else ())

    @property
    def skipped_kinds(self) -> set[str]:
        """The types of which it met no scenario, and so says nothing about.

        Where a record gives only a count, any of its types may be among them.
        """
        if self.skipped_scenarios and not self.skipped_scenario_types:
            return set(self.kinds)
        return set(self.kinds) - set(Counter(self.kinds) - Counter(self.skipped_scenario_types))

    def as_repetition(self, number: int) -> "Drive":
        if number == self.key[1]:
            return self
        route_id = f"RouteScenario_{self.key[0]}_rep{number}"
        return Drive.model_validate(self.model_dump() | {"route_id": route_id})

    @property
    def faults(self) -> dict[str, list[str]]:
        return {k: found for k, found in self.infractions.items() if found and k != MINIMUM_SPEED}

    @property
    def is_success(self) -> bool:
        return self.status in ("Completed", "Perfect") and not self.faults

    @property
    def was_cut_short(self) -> bool:
        """By the simulation, and so worth driving again. `Started` is a placeholder."""
        return self.status in ("Started", f"Failed - {SIMULATION_CRASHED}")

    @property
    def crashed(self) -> bool:
        reasons = (AGENT_CRASHED, AGENT_NOT_SET_UP, SENSORS_INVALID)
        return self.was_cut_short or self.status.removeprefix("Failed - ") in reasons

    @property
    def driven_km(self) -> float:
        return self.meta.route_length * self.scores.score_route / 1e5
