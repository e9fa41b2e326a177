"""Keeps a long route's ticks from slowing down, and changes none of the evaluator's results.

scenario_runner finds an actor's place by searching every actor that it has ever registered, and its
traffic asks that thousands of times a tick. Here the same answers come from an index.
"""

from __future__ import annotations

import sys
from typing import Any, Callable

SEARCHED_TABLES = {
    "get_location": "_actor_location_map",
    "get_transform": "_actor_transform_map",
    "get_velocity": "_actor_velocity_map",
}
NAMES_IN_A_SEARCH = {"CarlaDataProvider", "id", "print", "format", "__name__"}  # and its table


def speed_up() -> None:
    """Call it once the evaluator is imported."""
    module = sys.modules.get("srunner.scenariomanager.carla_data_provider")
    if module:
        index_actors(module.CarlaDataProvider)


def index_actors(provider: Any) -> None:
    for getter, table in SEARCHED_TABLES.items():
        search = getattr(provider, getter)
        if set(search.__code__.co_names) == NAMES_IN_A_SEARCH | {table}:  # not a fork's own
            setattr(provider, getter, staticmethod(_indexed(provider, table, search)))


def _indexed(provider: Any, table: str, search: Callable[[Any], Any]) -> Callable[[Any], Any]:
    keys_by_id: dict[int, Any] = {}

    def look_up(actor: Any) -> Any:
        values = getattr(provider, table)
        try:
            return values[keys_by_id[actor.id]]
        except (KeyError, AttributeError):
            # Backwards, so that of two objects for one actor the first wins, as in the search.
            keys_by_id.update({key.id: key for key in reversed(list(values))})
            return search(actor)

    return look_up
