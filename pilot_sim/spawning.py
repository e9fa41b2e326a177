"""Makes an actor of any blueprint."""

from collections.abc import Mapping
from functools import cache

from pilot_sim.errors import LackingError
from pilot_sim.protocol import wire
from pilot_sim.scene.vehicles import parse_colour
from pilot_sim.sensors import camera
from pilot_sim.sensors.base import Sensor
from pilot_sim.sensors.collision import CollisionSensor
from pilot_sim.sensors.lidar import Lidar, SemanticLidar
from pilot_sim.sensors.motion import Gnss, Imu
from pilot_sim.sensors.radar import RadarSensor
from pilot_sim.world.actors import Actor, RigidBody, Vehicle, Walker
from pilot_sim.world.catalogue import BLUEPRINTS, MESH_PROP, WALKER_AI, parked_car
from pilot_sim.world.pose import Pose3d

# By blueprint id, or else by its first word.
CLASSES: dict[str, type[Actor]] = {
    "vehicle": Vehicle,
    "walker": Walker,
    "static": RigidBody,
    "sensor.camera.rgb": camera.RgbCamera,
    "sensor.camera.depth": camera.DepthCamera,
    "sensor.camera.semantic_segmentation": camera.SemanticCamera,
    "sensor.camera.instance_segmentation": camera.InstanceCamera,
    "sensor.camera.optical_flow": camera.OpticalFlowCamera,
    "sensor.lidar.ray_cast": Lidar,
    "sensor.lidar.ray_cast_semantic": SemanticLidar,
    "sensor.other.radar": RadarSensor,
    "sensor.other.collision": CollisionSensor,
    "sensor.other.gnss": Gnss,
    "sensor.other.imu": Imu,
    "sensor.other.lane_invasion": Sensor,  # the client works this one out by itself
}


def new_actor(type_id: str, pose: Pose3d, given: Mapping[str, str]) -> Actor:
    """It is in no world yet. As in CARLA, an attribute that the blueprint lacks is ignored."""
    if type_id not in BLUEPRINTS:
        raise LackingError(f"the blueprint {type_id}")
    if type_id == WALKER_AI:
        raise LackingError(f"the navigation mesh that {WALKER_AI} needs")
    blueprint, defaults = BLUEPRINTS[type_id], default_texts(type_id)
    attributes = {**defaults, **{name: text for name, text in given.items() if name in defaults}}
    if type_id == MESH_PROP:
        blueprint = parked_car(attributes["mesh_path"], float(attributes["scale"]))
    kind = CLASSES.get(type_id) or CLASSES[type_id.partition(".")[0]]
    actor = kind(blueprint, attributes, pose)
    if isinstance(actor, Sensor):
        actor.configure()
    if isinstance(actor, Vehicle):
        parse_colour(attributes["color"])  # refuse a bad colour now, not when it is first drawn
    return actor


@cache
def default_texts(type_id: str) -> Mapping[str, str]:
    defaults = wire.default_attributes(BLUEPRINTS[type_id])
    return {name: wire.attribute_text(value) for name, value in defaults.items()}
