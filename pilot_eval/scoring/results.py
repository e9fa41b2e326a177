"""Route records and the results file, in the leaderboard's layout."""

import statistics
from typing import Any, NamedTuple

from pilot_eval.scoring.rules import Rules, penalty

Record = dict[str, Any]
# The leaderboard's keys and labels, in the order of a results file's `values`.
SCORE_LABELS = {
    "score_composed": "Avg. driving score",
    "score_route": "Avg. route completion",
    "score_penalty": "Avg. infraction penalty",
}
INFRACTION_LABELS = {
    "collisions_pedestrian": "Collisions with pedestrians",
    "collisions_vehicle": "Collisions with vehicles",
    "collisions_layout": "Collisions with layout",
    "red_light": "Red lights infractions",
    "stop_infraction": "Stop sign infractions",
    "outside_route_lanes": "Off-road infractions",
    "route_dev": "Route deviations",
    "route_timeout": "Route timeouts",
    "vehicle_blocked": "Agent blocked",
    "yield_emergency_vehicle_infractions": "Yield emergency vehicles infractions",
    "scenario_timeouts": "Scenario timeouts",
    "min_speed_infractions": "Min speed infractions",
}

# The infractions that end a drive, and the reason that its status then gives.
ENDINGS = {
    "route_dev": "Agent deviated from the route",
    "vehicle_blocked": "Agent got blocked",
    "route_timeout": "Agent timed out",
}

# The leaderboard's own words, by which others' records are recognised too.
SIMULATION_CRASHED = "Simulation crashed"
AGENT_CRASHED = "Agent crashed"
AGENT_NOT_SET_UP = "Agent couldn't be set up"
SENSORS_INVALID = "Agent's sensors were invalid"
GAME_TIME_IS_UP = "Stopped by --max-game-time"  # ours
NOT_DRIVEN = (SIMULATION_CRASHED, AGENT_CRASHED, AGENT_NOT_SET_UP, SENSORS_INVALID)


class Infraction(NamedTuple):
    key: str
    message: str


def route_record(
    route_id: str,
    completion_percent: float,
    infractions: list[Infraction],
    failure: str = "",
    length_m: float = 0.0,
    game_s: float = 0.0,
    system_s: float = 0.0,
) -> Record:
    if completion_percent >= 100:
        status = "Completed" if infractions else "Perfect"
    else:
        reason = next((ENDINGS[i.key] for i in infractions if i.key in ENDINGS), failure)
        status = f"Failed - {reason}" if reason else "Failed"
    record = {
        "index": 0,
        "route_id": route_id,
        "status": status,
        "num_infractions": len(infractions),
        "infractions": {
            k: [i.message for i in infractions if i.key == k] for k in INFRACTION_LABELS
        },
        "scores": {"score_route": round(completion_percent, 6)},
        "meta": {
            "route_length": round(length_m, 3),
            "duration_game": round(game_s, 3),
            "duration_system": round(system_s, 3),
        },
    }

    return scored(record, Rules.V2_1)


def scored(record: Record, rules: Rules) -> Record:
    completion_percent, factor = (
        record["scores"]["score_route"],
        penalty(record["infractions"], rules),
    )
    scores = {"score_penalty": factor, "score_composed": completion_percent * factor}
    return record | {"scores": record["scores"] | {k: round(v, 6) for k, v in scores.items()}}


def has_failure(record: Record, *reasons: str) -> bool:
    return record["status"].removeprefix("Failed - ") in reasons


def results_file(records: list[Record], planned: int, sensors: list[str]) -> dict[str, Any]:
    """As in the leaderboard, the totals appear only when every planned route has a record."""
    totals, values, entry_status = {}, [], "Started"
    if len(records) == planned:
        totals, entry_status = _global_record(records), "Finished"
        values = [str(totals["scores_mean"][key]) for key in SCORE_LABELS]
        values += [str(totals["infractions"][key]) for key in INFRACTION_LABELS]
        for reason, status in ((SENSORS_INVALID, "Rejected"), (SIMULATION_CRASHED, "Crashed")):
            if any(has_failure(record, reason) for record in records):
                entry_status = status
    progress = [len(records), planned]
    return {
        "_checkpoint": {"global_record": totals, "progress": progress, "records": records},
        "entry_status": entry_status,
        "eligible": entry_status == "Finished",
        "sensors": sensors,
        "values": values,
        "labels": [*SCORE_LABELS.values(), *INFRACTION_LABELS.values()] if values else [],
    }


def _global_record(records: list[Record]) -> dict[str, Any]:
    def total(key: str) -> float:
        return round(float(sum(record["meta"][key] for record in records)), 3)

    driven_km = sum(r["meta"]["route_length"] * r["scores"]["score_route"] / 1e5 for r in records)
    messages = {k: [m for r in records for m in r["infractions"][k]] for k in INFRACTION_LABELS}
    rates = {key: len(found) / max(driven_km, 0.001) for key, found in messages.items()}
    # Not a rate: the leaderboard gives the total distance, which it reads from the messages.
    rates["outside_route_lanes"] = (
        sum(float(m.split()[8]) for m in messages["outside_route_lanes"]) / 1000
    )
    scores = {key: [record["scores"][key] for record in records] for key in SCORE_LABELS}
    failed = [r for r in records if r["status"].startswith("Failed")]
    perfect = all(record["status"] == "Perfect" for record in records)
    return {
        "index": -1,
        "route_id": -1,
        "status": "Failed" if failed else "Perfect" if perfect else "Completed",
        "infractions": {key: round(rate, 3) for key, rate in rates.items()},
        "scores_mean": {key: round(statistics.fmean(v), 6) for key, v in scores.items()},
        "scores_std_dev": {
            key: round(statistics.stdev(v), 3) if len(v) > 1 else 0 for key, v in scores.items()
        },
        "meta": {
            "total_length": total("route_length"),
            "duration_game": total("duration_game"),
            "duration_system": total("duration_system"),
            "exceptions": [[r["route_id"], r["index"], r["status"]] for r in failed],
        },
    }
