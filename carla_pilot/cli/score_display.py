"""Totals and comparisons, as text."""

from carla_pilot.console import console
from pilot_eval.scoring.comparing import Comparison
from pilot_eval.scoring.intervals import Interval
from pilot_eval.scoring.totals import Totals


def print_totals(totals: Totals) -> None:
    skipped = f"; {totals.skipped_scenarios} scenarios skipped" if totals.skipped_scenarios else ""
    interval = _interval(totals.driving_score_interval)
    rows = {
        "Driving score": f"{totals.driving_score:7.2f}   {interval}{skipped}",
    }
    if totals.normalised_driving_score is not None:
        spread = totals.normalised_driving_score_interval
        normalised = f"{totals.normalised_driving_score:7.2f}"
        rows["Normalised driving score"] = f"{normalised}   {_interval(spread)}"
    rows |= {
        "Route completion": f"{totals.route_completion:7.2f}",
        "Infraction penalty": f"{totals.infraction_penalty:8.3f}",
        "Success rate": f"{totals.success_rate:8.2%}  {totals.successes} of {totals.routes}; "
        + _interval(totals.success_rate_interval, ".1%"),
    }
    if totals.missing and (mean := totals.mean_of_recorded["driving_score"]) is not None:
        rows["Without the missing routes"] = f"{mean:7.2f}   is the mean of the records"
    if totals.efficiency is not None:
        rows["Efficiency"] = f"{totals.efficiency:7.2f}"
    if totals.comfort is not None:
        rows["Comfort"] = f"{totals.comfort:8.2%}"
    for name, tally in totals.abilities.items():
        if tally["routes"] or tally["skipped"]:
            rows[f"Ability: {name}"] = _ability(tally)
    if totals.ability_mean is not None:
        rows["Ability: mean"] = f"{totals.ability_mean:8.2%}"
    if totals.official_ability_mean not in (None, totals.ability_mean):
        official = f"{totals.official_ability_mean:8.2%}"
        rows["Ability: official mean"] = (
            f"{official}  as Bench2Drive's tool counts, with the skipped"
        )
    for kind, count in totals.infractions.items():
        if count:
            name = kind.removesuffix("_infractions")
            rows[f"Per km: {name}"] = f"{totals.infractions_per_km[kind]:8.3f}  {count} in all"
    changed = ", changed by a fork" if totals.rule_changes else ""
    track = f" Track: {totals.track}." if totals.track else ""
    console.print(f"Rules: {totals.rules}{changed}. Server: {totals.server}.{track}")
    console.print(
        f"Scored over {totals.scored_over}. {totals.recorded} recorded, {len(totals.crashed)} of "
        f"them crashed; {totals.missing} missing, which count as 0.\n"
    )
    for name, value in rows.items():
        console.print(f"{name:<32}{value}")
    console.print("", *totals.notes, sep="\n")


def _interval(ends: Interval | None, style: str = ".1f") -> str:
    if not ends:
        return "no interval from one route"
    return f"95% interval {ends[0]:{style}} to {ends[1]:{style}}"


def _ability(tally: dict[str, float | None]) -> str:
    tested = f"{tally['successes']} of {tally['routes']}"
    shown = f"{tally['rate']:8.2%}  {tested}" if tally["routes"] else "    none  0 tested"
    if not tally["skipped"]:
        return shown
    return f"{shown}, leaving out {tally['skipped']} skipped"


def print_comparison(comparison: Comparison) -> None:
    console.print(f"\n{'Route':<20}{'Score':>8}{'Against':>9}{'Change':>8}")
    for pair in comparison.changed:
        scores = f"{pair.driving_score:8.1f}{pair.against:9.1f}{pair.change:+8.1f}"
        console.print(f"{pair.route_id:<20}{scores}")
    console.print(f"\n{comparison.summary}")
