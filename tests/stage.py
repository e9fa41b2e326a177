"""Puts actors on a street of the shipped town, and reads their sensors."""

from queue import Queue

import carla

NORTHBOUND = {"x": 215.0, "yaw": -90.0}  # a lane whose light has its trigger at y = -234.9


def spawn(world, type_id, x=0.0, y=0.0, z=0.0, yaw=0.0, parent=None, **attributes):
    blueprint = world.get_blueprint_library().find(type_id)
    for name, value in attributes.items():
        blueprint.set_attribute(name, str(value))
    transform = carla.Transform(carla.Location(x, y, z), carla.Rotation(yaw=yaw))
    return world.spawn_actor(blueprint, transform, attach_to=parent)


def car(world, y, **more):
    return spawn(world, "vehicle.lincoln.mkz_2020", y=y, **NORTHBOUND, **more)


def record(world, sensor, ticks):
    queue, readings = Queue(), []
    sensor.listen(queue.put)
    for _ in range(ticks):
        frame = world.tick()
        while (reading := queue.get(timeout=60)).frame != frame:
            pass
        readings.append(reading)
    sensor.stop()
    return readings


def run(world, seconds):
    for _ in range(round(seconds * 20)):
        world.tick()
