"""Times whole commands, as a user runs them, on the smoke routes and in a large town."""

import json
import os
import resource
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pilot_core.files import write_json
from pilot_eval.runs.processes import module_command
from pilot_eval.scoring import results

COMMAND_HANGS_AFTER_S = 1800  # only ends a command that hangs, so it is far above any that is timed
SCORED_RECORDS = 2200  # ten repetitions of Bench2Drive's 220 routes
TOWN12_ROUTE = 1711  # the first of Bench2Drive's


def _seconds(*arguments: object) -> float:
    started_s = time.perf_counter()
    subprocess.run(
        module_command("carla_pilot", *arguments),
        capture_output=True,
        check=True,
        timeout=COMMAND_HANGS_AFTER_S,
    )
    return time.perf_counter() - started_s


def _drive(command: str, out: Path, *arguments: object) -> tuple[float, float, float]:
    """The seconds that the command took, that its routes' runners took, and of game time."""
    wall_s = _seconds(command, "--out", out, *arguments)
    meta = json.loads((out / "results.json").read_bytes())["_checkpoint"]["global_record"]["meta"]
    return wall_s, meta["duration_system"], meta["duration_game"]


def _large_town(folder: Path, name: str, *arguments: object) -> dict[str, float]:
    """The expert on one route, once a first drive has filled the caches."""
    _drive("eval", folder / f"{name}-cold", "--agent=expert", *arguments)
    before_s = children_cpu_s()
    wall_s, _, game_s = _drive("eval", folder / name, "--agent=expert", *arguments)
    return {
        f"{name}_game_s": game_s,
        f"{name}_wall_s": wall_s,
        f"{name}_cpu_s": children_cpu_s() - before_s,
    }


def children_cpu_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure_large_town() -> dict[str, float]:
    """Under the built-in runner, and under Bench2Drive's evaluator if the user has it."""
    with TemporaryDirectory() as name:
        folder, routes = Path(name), Path(name, "routes.xml")
        _seconds("routes", "--town=Town12", "--count=1", "--length=200", "--out", routes)
        figures = _large_town(folder, "town12", "--routes", routes)
        if os.environ.get("BENCH2DRIVE_ROOT"):
            route = ("--benchmark=bench2drive", f"--routes-subset={TOWN12_ROUTE}")
            figures |= _large_town(folder, f"route_{TOWN12_ROUTE}", *route)
        return figures


def measure() -> dict[str, float]:
    with TemporaryDirectory() as name:
        folder, expert = Path(name), ("--agent=expert", "--repetitions=2")
        _drive("collect", folder / "compiling", "--routes-subset=0")
        alone_s, driving_s, _ = _drive("eval", folder / "one", *expert)
        paired_s, _, _ = _drive("eval", folder / "two", *expert, "--workers=2")
        policy_s, _, policy_game_s = _drive("eval", folder / "policy")
        collecting_s, _, collected_s = _drive("collect", folder / "data")
        written = json.loads((folder / "one/results.json").read_bytes())
        records = written["_checkpoint"]["records"]
        many = [
            records[n % len(records)] | {"route_id": f"RouteScenario_{n}_rep0"}
            for n in range(SCORED_RECORDS)
        ]
        write_json(folder / "many.json", results.results_file(many, SCORED_RECORDS, []))
        return {
            "policy_times_real_time": policy_game_s / policy_s,
            "collect_times_real_time": collected_s / collecting_s,
            "supervision_s_per_route": (alone_s - driving_s) / len(records),
            "two_workers_speed_up": alone_s / paired_s,
            "score_2200_records_s": statistics.median(
                _seconds("score", folder / "many.json") for _ in range(3)
            ),
            "help_s": statistics.median(_seconds("--help") for _ in range(5)),
        }
