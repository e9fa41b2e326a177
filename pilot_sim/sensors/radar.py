"""The radar: random rays in an elliptical cone, as in CARLA."""

import math

import numpy as np

from pilot_core.compiling import compiled
from pilot_sim.sensors.base import Moment, Sensor
from pilot_sim.sensors.rasteriser import plane_of, to_sensor
from pilot_sim.sensors.ray_fan import edge_planes, passes_through

MOST_RADAR_RAYS = (
    100_000  # in one measurement; fewer than a LiDAR's, as each tries every triangle ahead
)


class RadarSensor(Sensor):
    stream_type = 9
    sees_motion = True

    def configure(self) -> None:
        super().configure()
        fields_deg = [self.number(f"{axis}_fov", 0, 179) for axis in ("horizontal", "vertical")]
        self._spread = np.tan(np.radians(fields_deg) / 2)
        self._range_m = self.number("range", 0.1, 1000)
        self._rays_per_s = self.number(
            "points_per_second", 1, MOST_RADAR_RAYS / max(self.period_s, 1)
        )

    def measure(self, moment: Moment) -> list[bytes]:
        return [self.read(moment).tobytes()]

    def read(self, moment: Moment) -> np.ndarray:
        count = int(self._rays_per_s * self.interval_s + 1e-6)
        radius, turns = self.noise_source().random((2, count))
        around = np.column_stack([np.cos(math.tau * turns), np.sin(math.tau * turns)])
        rays = np.column_stack([np.ones(count), radius[:, None] * around * self._spread])
        mesh, world_from_radar = moment.scene.around(self.tick_pose), self.tick_pose.matrix()
        if self.parent:
            mesh = mesh.select(mesh.actor_ids != self.parent.id)
        ahead_m, seen = cast_ahead(
            mesh.triangles_m, np.linalg.inv(world_from_radar), rays, self._range_m
        )
        hit = seen >= 0
        rays, ahead_m, actor_ids = rays[hit], ahead_m[hit], mesh.actor_ids[seen[hit]]
        lengths = np.linalg.norm(rays, axis=1)
        directions = rays / lengths[:, None]
        relative_mps = self._velocities_mps(moment, actor_ids) @ world_from_radar[:3, :3]
        detections = [
            (relative_mps * directions).sum(axis=1),
            np.arctan(rays[:, 1]),
            np.arcsin(directions[:, 2]),
            ahead_m * lengths,
        ]
        return np.column_stack(detections).astype("<f4")

    def _velocities_mps(self, moment: Moment, actor_ids: np.ndarray) -> np.ndarray:
        """Of each hit actor, as seen from the moving radar, along the world's axes."""
        moved_m = np.subtract(self.tick_pose.values()[:3], self.earlier_pose.values()[:3])
        actors = map(moment.world.actors.get, actor_ids.tolist())
        velocities_mps = np.array([actor.velocity_mps if actor else (0, 0, 0) for actor in actors])
        return np.asarray(velocities_mps.reshape(-1, 3) - moved_m / moment.dt_s)


@compiled(fastmath=True, error_model="numpy")
def cast_ahead(
    triangles_m: np.ndarray, sensor_from_world: np.ndarray, rays: np.ndarray, range_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """For rays (1, y, z): the x of the first hit within range, and its triangle or -1."""
    ahead_m, seen = np.full(len(rays), range_m), np.full(len(rays), -1, np.int32)
    p = np.empty((3, 3))
    for index in range(len(triangles_m)):
        to_sensor(triangles_m[index], sensor_from_world, p)
        nx, ny, nz, offset = plane_of(p)
        if offset >= 0 or max(p[0, 0], p[1, 0], p[2, 0]) < 0:
            continue
        edges = edge_planes(p)
        for ray in range(len(rays)):
            y, z = rays[ray, 1], rays[ray, 2]
            if passes_through(edges, 1.0, y, z):
                hit_m = offset / (nx + ny * y + nz * z)
                if hit_m < ahead_m[ray]:
                    ahead_m[ray], seen[ray] = hit_m, index
    return ahead_m, seen
