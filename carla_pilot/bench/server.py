"""The measurements of `bench sim`. Run as a program, under the guard, it writes them as JSON."""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import carla

from carla_pilot.bench.embree import Cars, race
from carla_pilot.bench.rigs import TIMED_RIGS
from carla_pilot.bench.session import Session, session
from pilot_core.clock import TICK_S
from pilot_sim.protocol.arguments import Transform
from pilot_sim.towns import COUNTY_TOWN, DEFAULT_TOWN, Towns
from pilot_sim.towns.generator import Layout, generate_town
from pilot_sim.world.town import Town

Figures = dict[str, float]

UNTIMED_TICKS = 40  # not timed, since the first ticks build the tiles around the ego
EMBREE_RACES = 10  # moments of the drive to race at; each builds Embree's tree anew
MAP_LOADS = 50  # enough for a leak to show between the first ten and the last ten

# Both have ten times Town04's 34 km of lanes. One is as wide as Town12; the other has as many
# signals a kilometre as Town04, each of which costs the client's Traffic Manager time.
SCALES = {"wide": Layout(9, 9, (1090, 1150)), "dense": Layout(16, 16, (305, 350))}

ENDURANCE_TICKS = 200_000  # nearly three hours of game time, for slow leaks and rare hangs to show
REFILL_TICKS = 200  # the Traffic Manager removes stuck cars, so traffic thins out unless refilled


def speed(town: Path, rig_name: str, ticks: int, with_race: bool = True) -> Figures:
    rig, moments = TIMED_RIGS[rig_name], list[Cars]()
    with session(town) as run:
        run.fill_traffic()
        run.mount(rig, run.cars[0])
        for _ in range(UNTIMED_TICKS):
            run.tick()
        start_s, start_cpu_s = time.perf_counter(), run.server_cpu_s()
        for tick in range(ticks):
            run.tick()
            if tick % max(ticks // EMBREE_RACES, 1) == 0:
                moments.append([(car.type_id, _transform(car)) for car in run.cars])
        tick_s = (time.perf_counter() - start_s) / ticks
        figures = {
            "tick_ms": 1e3 * tick_s,
            "times_real_time": TICK_S / tick_s,
            "server_cpu_ms": 1e3 * (run.server_cpu_s() - start_cpu_s) / ticks,
            "peak_mb": run.server_mb("VmHWM"),
        }
    return figures | race(town, rig, moments)._asdict() if rig and with_race else figures


def _transform(car: carla.Actor) -> Transform:
    at, turn = car.get_transform().location, car.get_transform().rotation
    return (at.x, at.y, at.z), (turn.pitch, turn.yaw, turn.roll)


def start(town: Path) -> Figures:
    start_s = time.perf_counter()
    with session(town) as run:
        listening_s = time.perf_counter() - start_s
        _look(run)
        return {"listening_s": listening_s, "first_pictures_s": time.perf_counter() - start_s}


def _look(run: Session) -> None:
    spectator = run.world.get_spectator()
    spectator.set_transform(run.world.get_map().get_spawn_points()[0])
    run.mount(TIMED_RIGS["small"], spectator)
    run.tick()


def map_loads(town: Path) -> Figures:
    names, sizes_mb = (town.stem, COUNTY_TOWN, DEFAULT_TOWN), []
    with session(town) as run:
        for number in range(MAP_LOADS):
            run.world = run.client.load_world(names[number % len(names)], reset_settings=False)
            _look(run)
            run.unmount()
            sizes_mb.append(run.server_mb())
        peak_mb = run.server_mb("VmHWM")
    return {
        "first_ten_mb": max(sizes_mb[:10]),
        "last_ten_mb": max(sizes_mb[-10:]),
        "peak_mb": peak_mb,
    }


def scaling(town: Path, ticks: int) -> Figures:
    """Loading is timed from the request to the first pictures, in a server that is warm."""
    with session(town) as run:
        _look(run)
        run.unmount()
        run.client.load_world(DEFAULT_TOWN, reset_settings=False)
        start_s = time.perf_counter()
        run.world = run.client.load_world(town.stem, reset_settings=False)
        _look(run)
        load_s = time.perf_counter() - start_s
        signals = len(run.world.get_actors().filter("traffic.*"))
    figures = {
        "lanes_km": len(Town(town).map.generate_waypoints(2.0)) / 500,
        "signals": signals,
        "load_s": load_s,
    }
    for name in ("none", "small"):
        found = speed(town, name, ticks, with_race=False)
        figures |= {f"{name}_{key}": found[key] for key in ("tick_ms", "server_cpu_ms")}
    return figures | {"peak_mb": found["peak_mb"]}


def endurance(town: Path, ticks: int) -> Figures:
    """Traffic all the way, with sensors on a car for one tick in REFILL_TICKS."""
    with session(town) as run:
        sizes_mb, speeds_mps = [], []
        for _ in range(0, ticks, REFILL_TICKS):
            run.fill_traffic()
            run.mount(TIMED_RIGS["small"], run.cars[0])
            run.tick()
            run.unmount()
            for _ in range(REFILL_TICKS - 1):
                run.tick()
            sizes_mb.append(run.server_mb())
            speeds_mps += [car.get_velocity().length() for car in run.cars if car.is_alive]
        return {
            "ticks": REFILL_TICKS * len(sizes_mb),
            "mean_speed_mps": sum(speeds_mps) / len(speeds_mps),
            "halfway_mb": sizes_mb[len(sizes_mb) // 2],
            "end_mb": sizes_mb[-1],
        }


def measure(town: Path, parts: list[str], ticks: int) -> dict[str, Figures]:
    figures: dict[str, Figures] = {}
    if "speed" in parts:
        figures |= {f"{name} rig": speed(town, name, ticks) for name in TIMED_RIGS}
    if "start" in parts:
        start(town)  # fills the cache of compiled code
        figures["start"] = start(town)
    if "memory" in parts:
        figures[f"{MAP_LOADS} map loads"] = map_loads(town)
    if "scale" in parts:
        smaller = Towns([town.parent]).file("Town04")
        figures[smaller.stem] = scaling(smaller, ticks)
        with TemporaryDirectory() as folder:
            for name, layout in SCALES.items():
                path = Path(folder, f"{name}.xodr")
                path.write_text(generate_town(path.stem, 0, layout), encoding="utf-8")
                figures[f"{name} map, ten times Town04"] = scaling(path, ticks)
    if "endurance" in parts:
        figures["endurance"] = endurance(town, ENDURANCE_TICKS)
    return figures


if __name__ == "__main__":
    out, town_file, tick_count, *chosen = sys.argv[1:]
    Path(out).write_text(json.dumps(measure(Path(town_file), chosen, int(tick_count))))
