"""The expert under an official evaluator, noting which of a scenario's actors the sensors show."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import carla
import numpy as np
import py_trees
from leaderboard.utils import parked_vehicles

from data_collection.expert_agent import ExpertAgent
from leaderboard_configs import SCENARIO_ROUTES
from pilot_core.route_files import read_routes
from pilot_sim.sensors.lidar import SEMANTIC_POINT

MESH = "/Game/Carla/Static/Car/4Wheeled/ParkedVehicles/Lincoln/SM_LincolnParked.SM_LincolnParked"
CAMERA = {"image_size_x": 256, "image_size_y": 96, "fov": 125}
LIDAR = {"range": 50, "channels": 48, "points_per_second": 60000, "rotation_frequency": 2}


def park_a_mesh():
    """The evaluators list parked meshes only for Town12 and Town13, so this town is given one."""
    (route,) = (r for r in read_routes(SCENARIO_ROUTES) if r.scenarios[0].kind == "ParkingCutIn")
    (x, y, z), yaw_deg = route.keypoints_m[-1], route.scenarios[0].trigger_yaw_deg
    lane = carla.Transform(carla.Location(x, y, z), carla.Rotation(yaw=yaw_deg))
    at = lane.transform(carla.Location(y=3.3))
    parked_vehicles.TownCounty = [
        {"location": (at.x, at.y, z), "rotation": (0, yaw_deg, 0), "mesh": MESH}
    ]


def get_entry_point():
    return "Probe"


def kind_of(actor):
    attributes = actor.attributes
    if not actor.type_id.startswith("vehicle"):
        kinds = {"static.prop.mesh": "parked mesh", "static": "prop", "walker": "walker"}
        return kinds.get(actor.type_id) or kinds.get(actor.type_id.split(".")[0])
    if attributes["role_name"] in ("hero", "background"):
        return None
    is_emergency = attributes["special_type"] == "emergency"
    return "emergency vehicle" if is_emergency else attributes["base_type"]


class Probe(ExpertAgent):
    def configure(self, config):
        self._probes, self._readings = [], []
        self._seen, self._triggered = defaultdict(set), False
        return super().configure(None)

    def drive(self, data, time_s):
        control = super().drive(data, time_s)
        ego = self._reader.ego
        if not self._probes:
            self._mount(ego, "sensor.lidar.ray_cast_semantic", LIDAR, 0)
            for yaw_deg in (0, 120, 240):
                self._mount(ego, "sensor.camera.instance_segmentation", CAMERA, yaw_deg)
        while self._readings:
            self._note(ego.get_world(), self._readings.pop())
        self._triggered |= bool(py_trees.blackboard.Blackboard().get("ScenarioRouteNumber0"))
        return control

    def close(self):
        for sensor in self._probes:
            sensor.stop()
        seen = sorted((self._seen["camera"] & self._seen["lidar"]) | self._seen["doors"])
        report = {"triggered": self._triggered, "seen": seen}
        # The evaluator's results file is in the route's own folder.
        results = next(flag for flag in sys.argv if flag.startswith("--checkpoint="))
        Path(results.partition("=")[2]).with_name("probe.json").write_text(json.dumps(report))

    def _mount(self, ego, type_id, attributes, yaw_deg):
        blueprint = ego.get_world().get_blueprint_library().find(type_id)
        for name, value in (attributes | {"sensor_tick": 0.5}).items():
            blueprint.set_attribute(name, str(value))
        mount = carla.Transform(carla.Location(z=2.3), carla.Rotation(yaw=yaw_deg))
        self._probes.append(ego.get_world().spawn_actor(blueprint, mount, attach_to=ego))
        self._probes[-1].listen(self._readings.append)

    def _note(self, world, reading):
        if isinstance(reading, carla.Image):
            bgra = np.frombuffer(reading.raw_data, np.uint8).reshape(-1, 4).astype(int)
            sensor, ids = "camera", bgra[:, 1] + 256 * bgra[:, 0]
        else:
            points = np.frombuffer(reading.raw_data, SEMANTIC_POINT)
            sensor, ids = "lidar", points["actor_id"]
        for actor in world.get_actors(np.unique(ids[ids > 0]).tolist()):
            if kind := kind_of(actor):
                self._seen[sensor].add(kind)
            if kind == "car" and sensor == "lidar" and not actor.get_velocity().length():
                to_car = (
                    np.array(actor.get_transform().get_inverse_matrix())
                    @ reading.transform.get_matrix()
                )
                right_m = points["point_m"][ids == actor.id] @ to_car[1, :3] + to_car[1, 3]
                if np.abs(right_m).max() > actor.bounding_box.extent.y + 0.5:
                    self._seen["doors"].add("open door")


park_a_mesh()
