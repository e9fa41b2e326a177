"""Times each kind of work that episodes do, in CPU time, with its resets and its scenery."""

import itertools
import math
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from carla_pilot.bench.loop import COMMAND_HANGS_AFTER_S, children_cpu_s
from carla_pilot.bench.session import resident_mb
from carla_pilot.gym.environment import CarlaPilotEnv
from carla_pilot.lookup import read_preset
from carla_pilot.runs.episode_routes import EpisodeRoutes
from data_collection.dataset.held_route import HeldRoute
from data_collection.dataset.records import Manifest
from data_collection.dataset.route_folder import RouteFolder
from data_collection.episodes.making import EpisodeMaker, EpisodeRecipe, Maker, PosedMaker
from data_collection.episodes.posing import Posing
from pilot_eval.runs.processes import module_command

BENCH_CARS = 20  # on average
MOST_CARS = 40  # a town with few roads may never hold that many
TIMED_RESETS = 40
REPEATED_RESETS = 5  # few enough that the scenery of all their places is still kept
MEMORY_SAMPLES = 10
# Many towns have no stop sign on a long approach.
WITHOUT_SIGNS = Posing(signals={"green": 1, "yellow": 1, "red": 1, "none": 1})


def measure(
    town: str, maps: list[Path], against: Path | None, steps: int, endurance: int
) -> dict[str, float]:
    options: dict[str, Any] = {"town": town, "maps": maps, "cars": BENCH_CARS}
    while True:  # the option is a cap, which quiet roads do not reach
        labelled_ms, taken, cars = _expert_drives(
            CarlaPilotEnv(observation="state", **options), steps
        )
        if cars > BENCH_CARS - 0.5 or options["cars"] == MOST_CARS:
            break
        options["cars"] = min(options["cars"] + math.ceil(2 * (BENCH_CARS - cars)), MOST_CARS)
    where = EpisodeRoutes.of(options)
    policy, routes = read_preset("small").policy, where.source()
    recipe = EpisodeRecipe(
        manifest=Manifest(rig=policy.rig),
        seed=0,
        cars=options["cars"],
        top_speed_mps=max(policy.planner.mode_speeds_mps),
    )
    plain = CarlaPilotEnv(observation="state", expert=False, **options)
    costs_ms = {"collect": _collect_ms(against)}
    for_posing = recipe.model_copy(update={"cars": BENCH_CARS})
    for prefix, kind in (("", HeldRoute), ("stored_", RouteFolder)):
        posed = PosedMaker(for_posing, WITHOUT_SIGNS, where.towns, [town])
        costs_ms[f"{prefix}frame"] = _frame_ms(EpisodeMaker(recipe, routes), kind, recipe, steps)
        costs_ms[f"{prefix}posed_frame"] = _frame_ms(posed, kind, recipe, steps // 2)
    costs_ms["labelled_state"] = labelled_ms
    costs_ms["state"] = _replayed_ms(plain, taken)
    figures = {f"{name}_ms": cost_ms for name, cost_ms in costs_ms.items()}
    server_ms = costs_ms.pop("collect")
    figures |= {f"{name}_times_cheaper": server_ms / ms for name, ms in costs_ms.items()}
    figures["mean_cars"] = cars
    for name, env in (("state", plain), ("rig", CarlaPilotEnv(expert=False, **options))):
        first_ms = _resets_ms(env, range(TIMED_RESETS))
        figures[f"{name}_reset_ms"] = statistics.median(first_ms)
        figures[f"{name}_reset_p90_ms"] = float(np.percentile(first_ms, 90))
        again = range(TIMED_RESETS - REPEATED_RESETS, TIMED_RESETS)
        figures[f"{name}_reset_again_ms"] = statistics.median(_resets_ms(env, again))
    return figures | (_memory_mb(plain, endurance) if endurance else {})


def _collect_ms(program: Path | None) -> float:
    """For each frame of the smoke routes, with all of the command's processes."""
    command = [str(program)] if program else module_command("carla_pilot")
    with TemporaryDirectory() as folder:
        for name, subset in (("compiling", "1"), ("timed", "0-2")):
            out, before_s = Path(folder, name), children_cpu_s()
            subprocess.run(
                [*command, "collect", f"--out={out}", f"--routes-subset={subset}"],
                capture_output=True,
                check=True,
                timeout=COMMAND_HANGS_AFTER_S,
            )
        return 1000 * (children_cpu_s() - before_s) / len(list(out.rglob("*.laz")))


def _frame_ms(maker: Maker, kind: type[RouteFolder], recipe: EpisodeRecipe, frames: int) -> float:
    """The first route, which loads the compiled code, has scenery of its own."""
    with TemporaryDirectory() as name:
        maker.make(10**6, kind(Path(name, "compiling"), recipe.manifest.rig))
        started_s, made, numbers = time.process_time(), 0, itertools.count()
        while made < frames:
            folder = kind(Path(name, str(number := next(numbers))), recipe.manifest.rig)
            maker.make(number, folder)
            made += folder.frame_count()
        return 1000 * (time.process_time() - started_s) / made


def _expert_drives(env: CarlaPilotEnv, steps: int) -> tuple[float, list[list[np.ndarray]], float]:
    """The cost of a step, each episode's actions, and how many cars there were."""
    env.reset(seed=10**6)  # which loads the compiled code
    started_s, taken, cars = time.process_time(), list[list[np.ndarray]](), list[int]()
    while len(cars) < steps:
        info, has_ended = env.reset(seed=len(taken))[1], False
        taken.append([])
        while not has_ended:
            taken[-1].append(info["expert_action"])
            _, _, is_over, is_cut_short, info = env.step(taken[-1][-1])
            cars.append(info["cars"])
            has_ended = is_over or is_cut_short
    return 1000 * (time.process_time() - started_s) / len(cars), taken, statistics.fmean(cars)


def _replayed_ms(env: CarlaPilotEnv, taken: list[list[np.ndarray]]) -> float:
    """The expert's own actions again, so that the car drives as a good policy's would."""
    started_s = time.process_time()
    for seed, actions in enumerate(taken):
        env.reset(seed=seed)
        for action in actions:
            env.step(action)
    return 1000 * (time.process_time() - started_s) / sum(map(len, taken))


def _resets_ms(env: CarlaPilotEnv, seeds: range) -> list[float]:
    """On routes that no other figure has used."""
    costs_ms = []
    for seed in seeds:
        started_s = time.process_time()
        env.reset(seed=10**6 + seed)
        costs_ms.append(1000 * (time.process_time() - started_s))
    return costs_ms


def _memory_mb(env: CarlaPilotEnv, steps: int) -> dict[str, float]:
    """After each tenth of the steps, with a driver that roughly follows the route."""
    figures, seen = {}, env.reset(seed=0)[0]
    for step in range(1, steps + 1):
        (ahead_m, right_m), speed_mps = seen["route_m"][2], seen["motion"][0]
        seen, _, *ends, _ = env.step(
            np.array([0.5 * (speed_mps < 7), right_m / (abs(ahead_m) + 1), 0.0])
        )
        if any(ends):
            seen = env.reset()[0]
        if step % max(steps // MEMORY_SAMPLES, 1) == 0:
            figures[f"memory_mb_at_{step}"] = resident_mb(Path("/proc/self"))
    return figures
