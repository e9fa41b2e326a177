"""A server of its own on one core, and an official client that drives traffic in it."""

import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Queue
from tempfile import TemporaryDirectory

import carla

from carla_pilot.bench.rigs import BenchSensor
from pilot_core.clock import TICK_S
from pilot_eval.guard import require_guard
from pilot_eval.runs.processes import LOOPBACK, ONE_THREAD, child, free_port, module_command
from pilot_eval.runs.servers import LISTENING

CARS = 20  # the figures in docs/speed.md are for this many
FIRST_START_TIMEOUT_S = 120.0  # must cover a first start, in which the server compiles its sensors
CORES = sorted(os.sched_getaffinity(0))  # the last is the server's, and the rest the client's
EGO = "vehicle.lincoln.mkz_2020"  # the leaderboard's


def resident_mb(process: Path, field: str = "VmRSS") -> float:
    """Of a process's folder in /proc."""
    return int((process / "status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


class Session:
    def __init__(self, port: int, server_id: int) -> None:
        self._server = Path("/proc", str(server_id))
        self.client = carla.Client(LOOPBACK, port, 2)
        self.client.set_timeout(FIRST_START_TIMEOUT_S)
        self.world = self.client.get_world()
        self.world.apply_settings(carla.WorldSettings(True, fixed_delta_seconds=TICK_S))
        self.cars: list[carla.Vehicle] = []
        self.manager: carla.TrafficManager = None
        self._sensors: list[carla.Sensor] = []
        self._readings: Queue[int] = Queue()
        self._rng = random.Random(0)

    def server_cpu_s(self) -> float:
        return int((self._server / "schedstat").read_text().split()[0]) / 1e9

    def server_mb(self, field: str = "VmRSS") -> float:
        return resident_mb(self._server, field)

    def fill_traffic(self) -> None:
        """The first car is the ego. Call again to replace those that the manager has removed."""
        if not self.manager:
            require_guard()
            self.manager = self.client.get_trafficmanager(free_port())
            self.manager.set_synchronous_mode(True)
            self.manager.set_random_device_seed(0)
            self._places = self.world.get_map().get_spawn_points()
        library = self.world.get_blueprint_library()
        models = [b for b in library.filter("vehicle.*") if b.get_attribute("base_type") == "car"]
        models.sort(key=lambda blueprint: blueprint.id)
        self.cars = [car for car in self.cars if car.is_alive]
        for place in self._rng.sample(self._places, len(self._places)):
            if len(self.cars) == CARS:
                break
            model = self._rng.choice(models) if self.cars else library.find(EGO)
            if car := self.world.try_spawn_actor(model, place):
                car.set_autopilot(True, self.manager.get_port())
                self.cars.append(car)

    def mount(self, rig: list[BenchSensor], parent: carla.Actor) -> None:
        for type_id, attributes, (location, rotation) in rig:
            blueprint = self.world.get_blueprint_library().find(type_id)
            for name, text in attributes.items():
                blueprint.set_attribute(name, text)
            transform = carla.Transform(carla.Location(*location), carla.Rotation(*rotation))
            self._sensors.append(self.world.spawn_actor(blueprint, transform, attach_to=parent))
            self._sensors[-1].listen(lambda reading: self._readings.put(reading.frame))

    def unmount(self) -> None:
        while self._sensors:
            sensor = self._sensors.pop()
            sensor.stop()
            sensor.destroy()

    def tick(self) -> None:
        """Returns once every sensor's reading has arrived."""
        frame = self.world.tick()
        for _ in self._sensors:
            while self._readings.get(timeout=FIRST_START_TIMEOUT_S) != frame:
                pass


@contextmanager
def session(town: Path) -> Iterator[Session]:
    os.sched_setaffinity(0, CORES[:-1] or CORES)
    arguments = ("sim", "--port=0", f"--town={town.stem}", f"--maps={town.parent}")
    with TemporaryDirectory() as folder:
        log, deadline_s = Path(folder, "server.log"), time.monotonic() + FIRST_START_TIMEOUT_S
        with child(
            module_command("carla_pilot", *arguments), log, os.environ | ONE_THREAD
        ) as server:
            os.sched_setaffinity(server.pid, CORES[-1:])
            while not (ready := LISTENING.search(log.read_text())):
                if server.poll() is not None or time.monotonic() > deadline_s:
                    raise RuntimeError(f"The server did not start: {log.read_text()}")
                time.sleep(0.005)
            opened = Session(int(ready[1]), server.pid)
            yield opened
            opened.unmount()
            if opened.manager:
                opened.manager.shut_down()
