"""Depth, semantic and flow cameras. No evaluator allows them, so the expert mounts its own."""

from queue import Queue

import carla
import numpy as np

from data_collection.dataset.records import LabelKind
from policy.rig import Camera, Rig

PICTURE_TIMEOUT_S = 60.0
BLUEPRINTS: dict[LabelKind, str] = {
    "depth": "sensor.camera.depth",
    "semantics": "sensor.camera.semantic_segmentation",
    "flow": "sensor.camera.optical_flow",
}
# CARLA's depth pictures count up to 1 km, in 24 bits.
FARTHEST_CM = 100_000
DEPTH_STEPS = 2**24 - 1


class LabelCameras:
    """One of each kind, at the place of each of the rig's cameras."""

    def __init__(self, ego: carla.Vehicle, rig: Rig, kinds: tuple[LabelKind, ...]) -> None:
        self._queues: dict[tuple[LabelKind, Camera], Queue[carla.SensorData]] = {}
        self._sensors: list[carla.Sensor] = []
        world = ego.get_world()
        for kind, camera in ((kind, camera) for kind in kinds for camera in rig.cameras):
            blueprint = world.get_blueprint_library().find(BLUEPRINTS[kind])
            width_px, height_px = rig.size_px(camera)
            blueprint.set_attribute("image_size_x", str(width_px))
            blueprint.set_attribute("image_size_y", str(height_px))
            blueprint.set_attribute("fov", str(camera.fov_deg))
            place = carla.Location(camera.x_m, camera.y_m, camera.z_m)
            mount = carla.Transform(
                place, carla.Rotation(pitch=camera.pitch_deg, yaw=camera.yaw_deg)
            )
            self._queues[kind, camera] = queue = Queue[carla.SensorData]()
            self._sensors.append(world.spawn_actor(blueprint, mount, attach_to=ego))
            self._sensors[-1].listen(queue.put)

    def read(self, frame: int) -> dict[tuple[LabelKind, Camera], np.ndarray]:
        pictures = {}
        for (kind, camera), queue in self._queues.items():
            while (image := queue.get(timeout=PICTURE_TIMEOUT_S)).frame < frame:
                pass
            if image.frame != frame:
                raise RuntimeError(f"the {kind} camera skipped frame {frame}")
            pictures[kind, camera] = _decoded(kind, image)
        return pictures

    def close(self) -> None:
        for sensor in self._sensors:
            sensor.stop()
            sensor.destroy()


def _decoded(kind: LabelKind, image: carla.SensorData) -> np.ndarray:
    size = (image.height, image.width, -1)
    if kind == "flow":
        halves = np.frombuffer(image.raw_data, np.float32).reshape(size)
        return np.asarray(halves * (image.width / 2, -image.height / 2), np.float16)
    bgra = np.frombuffer(image.raw_data, np.uint8).reshape(size)
    if kind == "semantics":
        return bgra[..., 2].copy()
    depth_cm = bgra[..., :3] @ (2**16, 2**8, 1) / DEPTH_STEPS * FARTHEST_CM
    return np.asarray(depth_cm.round().clip(max=2**16 - 1), np.uint16)
