"""The blueprints that clients can spawn. Sizes are estimates, not CARLA's measurements."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from simulator.errors import SimulatorError
from simulator.world.pose import Vector
from simulator.world.tags import Tag

Value = bool | int | float | str
PAINTS = (
    "200,200,205", "25,25,30", "170,25,25", "30,60,150", "110,115,120",
    "235,235,230", "30,100,60", "210,170,40", "120,70,40", "90,160,200",
)  # fmt: skip
SHAPE_TAGS = {
    "": Tag.UNLABELLED,
    "car": Tag.CAR,
    "van": Tag.TRUCK,
    "truck": Tag.TRUCK,
    "motorcycle": Tag.MOTORCYCLE,
    "bicycle": Tag.BICYCLE,
    "walker": Tag.PEDESTRIAN,
    "building": Tag.BUILDING,
    "vegetation": Tag.VEGETATION,
    "pole": Tag.POLE,
}
MESH_PROP = "static.prop.mesh"
# The folders of CARLA's parked cars, and the vehicle that each is drawn as.
PARKED_CARS = {
    "Charger": "dodge.charger_2020",
    "FordCrown": "dodge.charger_police_2020",
    "Lincoln": "lincoln.mkz_2020",
    "MercedesCCC": "mercedes.coupe_2020",
    "Mini2021": "mini.cooper_s_2021",
    "NissanPatrol2021": "nissan.patrol_2021",
    "TeslaM3": "tesla.model3",
    "VolkswagenT2": "volkswagen.t2",
}
CAMERAS = ("rgb", "depth", "semantic_segmentation", "instance_segmentation", "optical_flow")
SPINNING: dict[str, Value] = {
    "channels": 32,
    "range": 10.0,
    "points_per_second": 56000,
    "rotation_frequency": 10.0,
    "upper_fov": 10.0,
    "lower_fov": -30.0,
}


@dataclass(frozen=True)
class Blueprint:
    type_id: str
    shape: str = ""  # which mesh draws it; empty for things with no body
    half_size_m: Vector = (0.0, 0.0, 0.0)
    fixed: Mapping[str, Value] = field(default_factory=dict)
    settable: Mapping[str, Value] = field(default_factory=dict)

    @property
    def semantic_tag(self) -> Tag:
        return SHAPE_TAGS.get(self.shape, Tag.DYNAMIC)


def _vehicle(name: str, shape: str, size: Vector, generation: int, special: str = "") -> Blueprint:
    wheels = 2 if shape in ("bicycle", "motorcycle") else 4
    fixed: dict[str, Value] = {
        "base_type": shape,
        "special_type": special,
        "object_type": "",
        "generation": generation,
        "number_of_wheels": wheels,
        "has_lights": wheels == 4,
        "has_dynamic_doors": generation == 2 and wheels == 4,
    }
    return Blueprint(f"vehicle.{name}", shape, size, fixed, {"color": PAINTS[0]})


def _walker(number: int, half_height_m: float) -> Blueprint:
    fixed: dict[str, Value] = {"age": "adult" if half_height_m > 0.7 else "child", "generation": 2}
    size = (0.19, 0.19, half_height_m)
    return Blueprint(f"walker.pedestrian.{number:04}", "walker", size, fixed)


def _prop(name: str, shape: str, size: Vector) -> Blueprint:
    return Blueprint(f"static.prop.{name}", shape, size)


def _sensor(name: str, **settable: Value) -> Blueprint:
    return Blueprint(f"sensor.{name}", settable={"sensor_tick": 0.0, **settable})


def _zeros(*names: str) -> dict[str, Value]:
    return dict.fromkeys(names, 0.0)


_ALL = (
    _vehicle("lincoln.mkz_2020", "car", (2.446, 0.918, 0.745), 2),
    _vehicle("lincoln.mkz_2017", "car", (2.45, 1.06, 0.755), 1),
    _vehicle("mercedes.coupe_2020", "car", (2.34, 0.91, 0.72), 2),
    _vehicle("dodge.charger_2020", "car", (2.5, 0.94, 0.77), 2),
    _vehicle("mini.cooper_s_2021", "car", (2.28, 1.05, 0.88), 2),
    _vehicle("nissan.patrol_2021", "car", (2.78, 1.07, 1.02), 2),
    _vehicle("tesla.model3", "car", (2.4, 1.08, 0.74), 1, "electric"),
    _vehicle("audi.tt", "car", (2.09, 1.0, 0.69), 1),
    _vehicle("nissan.micra", "car", (1.82, 0.92, 0.75), 1),
    _vehicle("dodge.charger_police_2020", "car", (2.62, 0.96, 0.82), 2, "emergency"),
    _vehicle("ford.ambulance", "van", (3.18, 1.18, 1.22), 2, "emergency"),
    _vehicle("volkswagen.t2", "van", (2.24, 1.03, 1.02), 1),
    _vehicle("carlamotors.carlacola", "truck", (2.6, 1.31, 1.23), 1),
    _vehicle("kawasaki.ninja", "motorcycle", (1.02, 0.4, 0.76), 1),
    _vehicle("bh.crossbike", "bicycle", (0.75, 0.43, 0.85), 1),
    _vehicle("diamondback.century", "bicycle", (0.83, 0.29, 0.81), 1),
    _vehicle("gazelle.omafiets", "bicycle", (0.92, 0.33, 0.89), 1),
    *(_walker(n, height) for n, height in enumerate((0.93, 0.93, 0.85, 0.9, 0.8, 0.6), start=1)),
    _prop("vendingmachine", "cabinet", (0.55, 0.44, 1.05)),
    _prop("advertisement", "cabinet", (0.77, 0.15, 1.2)),
    _prop("container", "cabinet", (0.95, 0.55, 0.65)),
    _prop("foodcart", "cabinet", (1.1, 0.9, 1.2)),
    _prop("busstop", "cabinet", (1.9, 0.9, 1.35)),
    _prop("busstoplb", "cabinet", (1.9, 0.9, 1.35)),
    _prop("haybalelb", "cabinet", (0.65, 0.65, 0.65)),
    _prop("streetbarrier", "cabinet", (0.6, 0.19, 0.53)),
    _prop("trafficwarning", "cabinet", (1.2, 1.4, 1.8)),
    _prop("warningaccident", "cone", (0.65, 0.5, 0.9)),
    _prop("warningconstruction", "cone", (0.65, 0.5, 0.9)),
    _prop("constructioncone", "cone", (0.17, 0.17, 0.29)),
    _prop("dirtdebris01", "debris", (0.9, 0.75, 0.03)),
    _prop("dirtdebris02", "debris", (0.9, 0.75, 0.03)),
    Blueprint(MESH_PROP, settable={"mesh_path": "", "scale": 1.0}),
    Blueprint("sensor.other.collision"),
    *(_sensor(f"camera.{kind}", image_size_x=800, image_size_y=600, fov=90.0) for kind in CAMERAS),
    _sensor("lidar.ray_cast_semantic", **SPINNING),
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
        **SPINNING,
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
BLUEPRINTS = {blueprint.type_id: blueprint for blueprint in _ALL}


def parked_car(mesh_path: str, scale: float) -> Blueprint:
    """The mesh prop, with the body that its attributes ask for."""
    name = PARKED_CARS.get(mesh_path.partition("/ParkedVehicles/")[2].partition("/")[0])
    if name is None:
        raise SimulatorError(f"the embedded server has no mesh {mesh_path!r}, only the parked cars")
    if not 0.5 <= scale <= 1.5:
        raise SimulatorError(f"{MESH_PROP}: scale must be from 0.5 to 1.5, not {scale:g}")
    model = BLUEPRINTS[f"vehicle.{name}"]
    x, y, z = (scale * half_m for half_m in model.half_size_m)
    return replace(BLUEPRINTS[MESH_PROP], shape=model.shape, half_size_m=(x, y, z))
