"""Totals and comparisons, as text."""

from carla_pilot.console import console
from pilot_eval.scoring.intervals import Comparison, Interval
from pilot_eval.scoring.totals import Totals

SAME_WITHIN = 0.05  # points: a smaller change rounds to none in the table


def print_totals(totals: Totals) -> None:
    fewest, most = totals.success_rate_interval
    skipped = f"; {totals.skipped_scenarios} scenarios skipped" if totals.skipped_scenarios else ""
    interval = _interval(totals.driving_score_interval)
    rows = {
        "Driving score": f"{totals.driving_score:7.2f}   {interval}{skipped}",
    }
    if spread := totals.normalised_driving_score_interval:
        normalised = f"{totals.normalised_driving_score:7.2f}"
        rows["Normalised driving score"] = f"{normalised}   {_interval(spread)}"
    rows |= {
        "Route completion": f"{totals.route_completion:7.2f}",
        "Infraction penalty": f"{totals.infraction_penalty:8.3f}",
        "Success rate": f"{totals.success_rate:8.2%}  {totals.successes} of {totals.routes}; "
        f"95% interval {fewest:.1%} to {most:.1%}",
    }
    if totals.missing and (mean := totals.mean_of_recorded["driving_score"]) is not None:
        rows["Without the missing routes"] = f"{mean:7.2f}   is the mean of the records"
    if totals.efficiency is not None:
        rows["Efficiency"] = f"{totals.efficiency:7.2f}"
    if totals.comfort is not None:
        rows["Comfort"] = f"{totals.comfort:8.2%}"
    for name, tally in totals.abilities.items():
        if tally["routes"]:
            rows[f"Ability: {name}"] = (
                f"{tally['rate']:8.2%}  {tally['successes']} of {tally['routes']}"
            )
    if totals.ability_mean is not None:
        rows["Ability: mean"] = f"{totals.ability_mean:8.2%}"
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


def _interval(scores: Interval) -> str:
    return f"95% interval {scores[0]:.1f} to {scores[1]:.1f}"


def print_comparison(comparison: Comparison) -> None:
    pairs, (low, high) = comparison.pairs, comparison.interval
    changed = [pair for pair in pairs if abs(pair.driving_score - pair.against) > SAME_WITHIN]
    console.print(f"\n{'Route':<20}{'Score':>8}{'Against':>9}{'Change':>8}")
    for name, score, against in changed:
        console.print(f"{name:<20}{score:8.1f}{against:9.1f}{score - against:+8.1f}")
    better = sum(pair.driving_score > pair.against for pair in changed)
    verdict = "could be chance" if low <= 0 <= high else "is unlikely to be chance"
    console.print(
        f"\nOf {len(pairs)} routes, {better} are better, {len(changed) - better} worse and "
        f"{len(pairs) - len(changed)} the same.\nThe mean change is {comparison.difference:+.2f}, "
        f"95% interval {low:+.2f} to {high:+.2f}, which {verdict}."
    )
