"""Everything that is reported about one run."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from pilot_core.errors import InputError, first_fault
from pilot_core.infractions import MINIMUM_SPEED
from pilot_eval.scoring.abilities import JunctionPercent, tally_abilities
from pilot_eval.scoring.comfort import comfort, motion_in
from pilot_eval.scoring.files import EPISODES, breaks
from pilot_eval.scoring.intervals import Interval, mean_interval
from pilot_eval.scoring.joining import JoinedRun
from pilot_eval.scoring.normalised import normalised_score
from pilot_eval.scoring.records import Drive
from pilot_eval.scoring.results import INFRACTION_LABELS
from pilot_eval.scoring.rules import Rules, percentages

EFFICIENCY_CAP_PERCENT = 1000.0  # Bench2Drive's tool leaves out any stretch above this
UNKNOWN_SERVER = "not recorded"


@dataclass(frozen=True)
class Totals:
    """`score --json` prints this, so docs/scoring.md describes every field."""

    rules: str
    rule_changes: list[str]
    track: str | None
    server: str
    routes: int
    scored_over: str
    recorded: int
    missing: int
    crashed: list[str]
    invalid_controls: list[str]
    skipped_scenarios: int | None
    driving_score: float
    driving_score_interval: Interval | None
    normalised_driving_score: float | None
    normalised_driving_score_interval: Interval | None
    route_completion: float
    infraction_penalty: float
    successes: int
    success_rate: float
    success_rate_interval: Interval | None
    mean_of_recorded: dict[str, float | None]
    driven_km: float
    infractions: dict[str, int]
    infractions_per_km: dict[str, float]
    abilities: dict[str, dict[str, float | None]]
    ability_mean: float | None
    official_ability_mean: float | None
    efficiency: float | None
    comfort: float | None
    notes: list[str]


def total(
    run: JoinedRun,
    metric_files: Mapping[str, Path],
    junction_percent: JunctionPercent = lambda route_id: None,
) -> Totals:
    drives, is_bench2drive = list(run.drives.values()), run.rules == [Rules.BENCH2DRIVE]
    sums = {
        "driving_score": sum(drive.scores.score_composed for drive in drives),
        "route_completion": sum(drive.scores.score_route for drive in drives),
        "infraction_penalty": sum(drive.scores.score_penalty for drive in drives),
        "success_rate": sum(drive.is_success for drive in drives),
    }
    counts = Counter[str]()
    for drive in drives:
        counts.update({key: len(found) for key, found in drive.infractions.items()})
    kinds = [
        *(k for k in INFRACTION_LABELS if k in counts),
        *sorted(counts.keys() - INFRACTION_LABELS),
    ]
    driven_km = sum(drive.driven_km for drive in drives)
    tallies, undecided = tally_abilities(drives, junction_percent) if is_bench2drive else ({}, 0)
    abilities = {name: tally.figures() for name, tally in tallies.items()}
    comforts = [_comfort_of(drive, metric_files) for drive in drives]
    normalised_interval = _interval(run, normalised_score)
    normalised = sum(map(normalised_score, drives)) / run.planned
    return Totals(
        rules=" or ".join(rules.value for rules in run.rules),
        rule_changes=run.run.rule_changes if run.run else [],
        track=" and ".join(sorted({drive.track for drive in drives} - {""})) or None,
        server=run.run.server if run.run else UNKNOWN_SERVER,
        routes=run.planned,
        scored_over=run.basis,
        recorded=len(drives),
        missing=run.planned - len(drives),
        crashed=[drive.route_id for drive in drives if drive.crashed],
        invalid_controls=[drive.route_id for drive in drives if drive.invalid_controls],
        skipped_scenarios=sum(drive.skipped_scenarios for drive in drives) if run.run else None,
        driving_score=sums["driving_score"] / run.planned,
        driving_score_interval=_interval(run, lambda drive: drive.scores.score_composed),
        normalised_driving_score=normalised if _may_be_town13(run) else None,
        normalised_driving_score_interval=normalised_interval if _may_be_town13(run) else None,
        route_completion=sums["route_completion"] / run.planned,
        infraction_penalty=sums["infraction_penalty"] / run.planned,
        successes=int(sums["success_rate"]),
        success_rate=sums["success_rate"] / run.planned,
        success_rate_interval=_interval(run, lambda drive: drive.is_success, highest=1.0),
        mean_of_recorded={k: value / len(drives) if drives else None for k, value in sums.items()},
        driven_km=driven_km,
        infractions={kind: counts[kind] for kind in kinds},
        infractions_per_km={kind: counts[kind] / max(driven_km, 0.001) for kind in kinds},
        abilities=abilities,
        ability_mean=_mean_of_all([figures["rate"] for figures in abilities.values()]),
        official_ability_mean=_mean_of_all([f["official_rate"] for f in abilities.values()]),
        efficiency=_mean(map(_efficiency_of, drives)) if is_bench2drive else None,
        comfort=_mean(comforts),
        notes=_notes(run, undecided, len(comforts) - comforts.count(None)),
    )


def changed_rules_note(rules: str, changes: list[str]) -> str:
    return f"The evaluator is a fork, and its scores are not {rules} scores: {'; '.join(changes)}."


def stopped_early_note(max_game_s: float) -> str:
    return f"Drives were stopped after {max_game_s:g} s by --max-game-time."


def _interval(
    run: JoinedRun, figure: Callable[[Drive], float], highest: float = 100.0
) -> Interval | None:
    """A route's repetitions are alike, so they count as one value. A missing route is a zero."""
    present = list(map(fmean, run.by_route(figure).values()))
    return mean_interval(np.array(present + [0.0] * (run.route_count - len(present))), highest)


def _may_be_town13(run: JoinedRun) -> bool:
    """The stock evaluator's own files name neither a benchmark nor a town."""
    if not {Rules.V2_0, Rules.V2_1} & set(run.rules):
        return False
    towns = {drive.town_name for drive in run.drives.values()}
    return not run.run or run.run.benchmark == "town13" or towns == {"Town13"}


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _mean_of_all(values: list[float | None]) -> float | None:
    return None if None in values else _mean(values)


def _efficiency_of(drive: Drive) -> float | None:
    """Only Bench2Drive logs the stretches that were faster than the traffic too."""
    speeds_percent = percentages(drive.infractions.get(MINIMUM_SPEED, []))
    return _mean(percent for percent in speeds_percent if percent <= EFFICIENCY_CAP_PERCENT)


def _comfort_of(drive: Drive, metric_files: Mapping[str, Path]) -> float | None:
    if drive.comfort is not None or not (path := metric_files.get(drive.save_name)):
        return drive.comfort
    try:
        return comfort(motion_in(json.loads(path.read_bytes())))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a valid metric file: {first_fault(error)}.") from error


def _notes(run: JoinedRun, undecided: int, with_comfort: int) -> list[str]:
    driven = [drive for drive in run.drives.values() if not drive.was_cut_short]
    odd = [drive.route_id for drive in driven if breaks(drive, run.rules[0])]
    changes = run.run.rule_changes if run.run else []
    invalid = sum(drive.invalid_controls > 0 for drive in run.drives.values())
    notes = {
        stopped_early_note(run.max_game_s or 0): run.max_game_s,
        f"The agent gave controls that are not numbers on {invalid} of the drives.": invalid,
        changed_rules_note(run.rules[0].value, changes): changes,
        "Scores on the embedded server are not CARLA scores.": run.run
        and run.run.server == "embedded",
        "These are episodes, whose traffic and scenarios are ours. It is no benchmark's score.": (
            run.run and getattr(run.run, "evaluator", "") == EPISODES
        ),
        f"{run.left_out} records are of other routes, and are left out.": run.left_out,
        f"The stored penalty of {len(odd)} records, such as {''.join(odd[:1])}, is not what their "
        "infractions cost. The stored one is used.": odd,
        f"traffic_signs may be higher: {undecided} failed routes count if they got past their "
        "junction. Give --routes to tell, and --maps if their towns cannot be had.": undecided,
        f"Comfort is that of {with_comfort} of the drives.": 0 < with_comfort < len(run.drives),
    }
    return [note for note, applies in notes.items() if applies]
