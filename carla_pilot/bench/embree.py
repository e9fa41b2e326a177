"""Times the sensors and plain Embree on the same rays and triangles, in one process."""

import math
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from carla_pilot.bench.rigs import BenchSensor
from pilot_sim.protocol.actor_calls import spawn_actor, spawn_actor_with_parent
from pilot_sim.protocol.arguments import Transform, decode_pose
from pilot_sim.protocol.simulation import Simulation
from pilot_sim.sensors.base import Moment, Sensor
from pilot_sim.sensors.camera import CameraSensor
from pilot_sim.sensors.lidar import SpinningLidar
from pilot_sim.towns import Towns
from pilot_sim.world.actors import Actor

Cars = list[tuple[str, Transform]]  # the ego first

SAME_WITHIN_SHARE = 0.01  # of a distance; the two round differently, so few are equal


class Race(NamedTuple):
    sensors_ms: float  # placing the actors, finding the hits, shading and encoding
    embree_ms: float  # finding the hits; neither making the rays nor building its tree
    rays: int
    agreement: float  # the share of rays for which both find the same distance


def race(town: Path, rig: list[BenchSensor], moments: list[Cars]) -> Race:
    sim, rows = Simulation(Towns([town.parent]), town.stem), []
    cars = [
        sim.actor(spawn_actor(sim, (0, type_id, []), ((0, 0, -10.0 * n), (0, 0, 0)))[0], Actor)
        for n, (type_id, _) in enumerate(moments[0], start=1)
    ]
    sensors = []
    for type_id, attributes, transform in rig:
        description = (0, type_id, [(name, 0, text) for name, text in attributes.items()])
        sensor_id = spawn_actor_with_parent(sim, description, transform, cars[0].id)[0]
        sensors.append(sim.actor(sensor_id, Sensor))
    for moment in moments:
        for car, (_, transform) in zip(cars, moment, strict=True):
            car.pose, car.simulates_physics = decode_pose(transform), False
        for _ in range(2):  # the first time, the tiles around a new place are built
            sim.tick()
            now, start_s = Moment(sim.world, sim.scene, sim.settings.dt_s), time.perf_counter()
            for sensor in sensors:
                sensor.measure(now)
            sensors_s = time.perf_counter() - start_s
        casts = np.array([_cast(sensor, now) for sensor in sensors]).sum(axis=0)
        rows.append((1e3 * sensors_s, *casts))
    sensors_ms, embree_ms, rays, agreeing = np.mean(rows, axis=0).tolist()
    return Race(sensors_ms, embree_ms, round(rays), agreeing / rays)


def _cast(sensor: Sensor, moment: Moment) -> tuple[float, int, int]:
    """Milliseconds, rays, and the rays on which the sensor agrees."""
    if isinstance(sensor, CameraSensor):
        rays, limit = sensor.rays(), math.inf
        with np.errstate(divide="ignore"):
            ours = 1 / sensor.view(moment).inverse_depth
    else:
        assert isinstance(sensor, SpinningLidar)
        sweep = sensor.sweep(moment)
        rays, ours, limit = sensor.rays(sweep), sweep.reach_m, sensor.range_m
    scene, matrix = EmbreeScene(), sensor.tick_pose.matrix()
    TriangleMesh(scene, moment.scene.around(sensor.tick_pose).triangles_m)
    directions = np.ascontiguousarray(rays.reshape(-1, 3) @ matrix[:3, :3].T, np.float32)
    origins = np.tile(matrix[:3, 3].astype(np.float32), (len(directions), 1))
    scene.run(origins[:1], directions[:1])  # builds the tree
    start_s = time.perf_counter()
    theirs = scene.run(origins, directions, query="DISTANCE")
    spent_ms = 1e3 * (time.perf_counter() - start_s)
    near, other = [1 / np.minimum(found, min(limit, 1e6)) for found in (ours.ravel(), theirs)]
    return spent_ms, len(theirs), int(np.isclose(near, other, rtol=SAME_WITHIN_SHARE).sum())
