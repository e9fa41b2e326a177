"""The sensors' blueprints, with CARLA's attribute names and defaults."""

from pilot_sim.world.blueprint import Blueprint, Value

LARGEST_SIDE_PX = 4096  # a square picture of this size is already 64 MiB a tick

CAMERAS = ("rgb", "depth", "semantic_segmentation", "instance_segmentation", "optical_flow")
LIDAR_DEFAULTS: dict[str, Value] = {
    "channels": 32,
    "range": 10.0,
    "points_per_second": 56000,
    "rotation_frequency": 10.0,
    "upper_fov": 10.0,
    "lower_fov": -30.0,
}


def _sensor(name: str, **settable: Value) -> Blueprint:
    return Blueprint(f"sensor.{name}", settable={"sensor_tick": 0.0, **settable})


def _zeros(*names: str) -> dict[str, Value]:
    return dict.fromkeys(names, 0.0)


SENSORS = (
    Blueprint("sensor.other.collision"),
    Blueprint("sensor.other.lane_invasion"),
    *(_sensor(f"camera.{kind}", image_size_x=800, image_size_y=600, fov=90.0) for kind in CAMERAS),
    _sensor("lidar.ray_cast_semantic", **LIDAR_DEFAULTS),
    _sensor(
        "other.radar",
        horizontal_fov=30.0,
        vertical_fov=30.0,
        range=100.0,
        points_per_second=1500,
        noise_seed=0,
    ),
    _sensor(
        "lidar.ray_cast",
        **LIDAR_DEFAULTS,
        noise_stddev=0.0,
        atmosphere_attenuation_rate=0.004,
        dropoff_general_rate=0.45,
        dropoff_intensity_limit=0.8,
        dropoff_zero_intensity=0.4,
        noise_seed=0,
    ),
    _sensor(
        "other.gnss",
        noise_seed=0,
        **_zeros(*(f"noise_{a}_{b}" for a in ("lat", "lon", "alt") for b in ("stddev", "bias"))),
    ),
    _sensor(
        "other.imu",
        noise_seed=0,
        **_zeros(
            *(f"noise_{a}_{b}" for a in ("accel_stddev", "gyro_stddev", "gyro_bias") for b in "xyz")
        ),
    ),
)
