"""Renders a run's logged drives into a dataset's routes, with any rig."""

import json
from functools import lru_cache
from pathlib import Path

from carla_pilot.console import console
from carla_pilot.lookup import map_folders
from carla_pilot.runs.episode_routes import EpisodeRoutes
from carla_pilot.runs.recorded import RecordedDrive, declaration_of
from carla_pilot.town_roads import town_file
from data_collection.dataset.doubts import DriverKind
from data_collection.dataset.route_folder import RouteFolder
from data_collection.episodes.grounds import TownData
from data_collection.episodes.making import EpisodeRecipe
from data_collection.episodes.playback import grounds_for
from data_collection.episodes.rerun import Rerun, traced_from
from data_collection.episodes.wheel import drive_to_the_end
from data_collection.recorder import Recorder
from pilot_core.errors import InputError
from pilot_core.files import sha256
from pilot_core.route_files import Route, chosen_ids
from pilot_eval.hosted.notes import WORLD_FILE
from pilot_eval.official.held_out import refuse_held_out
from pilot_eval.runs.attempt import Outcome
from pilot_eval.runs.job import OUTCOME_FILE, route_folder
from pilot_eval.scoring.files import RUN_FILE
from pilot_eval.scoring.results import NOT_DRIVEN, Record, has_failure

_town_data = lru_cache(maxsize=1)(TownData)  # a large one takes gigabytes


class LogMaker:
    def __init__(self, recipe: EpisodeRecipe, run: Path, where: EpisodeRoutes) -> None:
        self._recipe, self._where, declared = recipe, where, declaration_of(run)
        ids, repetitions = declared.route_ids, declared.repetitions
        chosen = chosen_ids(ids, where.routes_subset, run) if where.routes_subset else set(ids)
        driven = (n for n in range(len(ids) * repetitions) if ids[n // repetitions] in chosen)
        logged = [f for f in (route_folder(run, n) for n in driven) if (f / WORLD_FILE).exists()]
        self.folders = list(filter(_has_ended_well, logged))
        if left_out := len(logged) - len(self.folders):
            console.print(f"Leaving out {left_out} of the drives, which crashed or are unfinished.")
        if not self.folders:
            raise InputError(f"{run} has no finished drive with a log of its actors and lights.")
        if declared.benchmark not in (None, "smoke") and not where.allow_benchmark_routes:
            raise InputError(
                f"{run} is a run of {declared.benchmark}, whose routes are not for training on. "
                "If the data is not for training, give --allow-benchmark-routes."
            )
        about = declared.model_dump(mode="json")
        is_experts = declared.agent == "expert" and not about.get("disturb")
        self.driver: DriverKind = "expert" if is_experts else "learned"
        kept = ("agent", "evaluator", "rules", "server", "seed", "max_game_time_s", "rule_changes")
        self.settings: dict[str, object] = {key: about.get(key) for key in kept}
        logs = (folder / WORLD_FILE for folder in self.folders)
        self.settings["logs_sha256"] = sha256(run / RUN_FILE, *logs)
        self.planned = {"route_ids": [i for i in ids if i in chosen], "repetitions": repetitions}

    def make(self, number: int, folder: RouteFolder) -> tuple[TownData, Record]:
        recipe, drive = self._recipe, RecordedDrive.of_folder(self.folders[number])
        record = json.loads((drive.folder / OUTCOME_FILE).read_bytes())["record"]
        data = _town_data(town_file(drive.log.venue, map_folders(self._where.maps)))
        if not self._where.allow_benchmark_routes:
            route = Route(record["route_id"].removeprefix("RouteScenario_"), data.town.name, [])
            refuse_held_out(route, traced_from(drive.log, data.town.map))
        recorder = Recorder(folder, recipe.manifest, recipe.seed + number)
        rerun = Rerun(grounds_for(drive.log, data), drive.witnessed, recipe.equipment(recorder))
        drive_to_the_end(rerun, lambda: rerun.logged_control, recorder=recorder)
        return data, record | {"folder": ""}


def _has_ended_well(folder: Path) -> bool:
    try:
        outcome = Outcome.model_validate_json((folder / OUTCOME_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return not has_failure(outcome.record, *NOT_DRIVEN)
