"""Compiles the sensors' code before the server listens, so that no client's call waits for it."""

from pilot_sim.protocol.actor_calls import spawn_actor
from pilot_sim.protocol.simulation import Simulation
from pilot_sim.spawning import CLASSES
from pilot_sim.towns import DEFAULT_TOWN, Towns

OPEN_LAND = ((50_000.0, 50_000.0, 2.0), (0.0, 0.0, 0.0))  # where there is no town to build
TINY_PICTURE = [("image_size_x", None, "8"), ("image_size_y", None, "8")]  # any size will do


def warm_up() -> None:
    """Runs every sensor once, in a world of its own, so that the real one is left as it was."""
    sim = Simulation(Towns(), DEFAULT_TOWN)
    spawn_actor(sim, (None, "vehicle.lincoln.mkz_2020", []), OPEN_LAND)
    for type_id in CLASSES:
        if type_id.startswith("sensor."):
            sensor_id, *_ = spawn_actor(sim, (None, type_id, list(TINY_PICTURE)), OPEN_LAND)
            sim.subscribe(sensor_id, lambda _: None)
    sim.tick()
