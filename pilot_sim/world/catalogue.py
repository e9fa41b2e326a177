"""The blueprints that clients can spawn.

Sizes are CARLA 0.9.15's to the centimetre, as the Scenic project measured them. The vehicles'
attributes are those of the catalogue in CARLA's documentation.
"""

from dataclasses import replace

from pilot_core.prop_sizes import PROP_SIZES_M
from pilot_sim.errors import LackingError, SimulatorError
from pilot_sim.world.blueprint import Blueprint, Value
from pilot_sim.world.pose import Vector
from pilot_sim.world.sensor_catalogue import SENSORS

# The recommended values of every vehicle's `color`.
PAINTS = (
    "200,200,205", "25,25,30", "170,25,25", "30,60,150", "110,115,120",
    "235,235,230", "30,100,60", "210,170,40", "120,70,40", "90,160,200",
)  # fmt: skip
MESH_PROP = "static.prop.mesh"
WALKER_AI = "controller.ai.walker"

# The folders of CARLA's parked cars, and the vehicle that each is drawn as.
PARKED_CARS = {
    "Charger": "dodge.charger_2020",
    "FordCrown": "ford.crown",
    "Lincoln": "lincoln.mkz_2020",
    "MercedesCCC": "mercedes.coupe_2020",
    "Mini2021": "mini.cooper_s_2021",
    "NissanPatrol2021": "nissan.patrol_2021",
    "TeslaM3": "tesla.model3",
    "VolkswagenT2": "volkswagen.t2_2021",
}

WALKERS = 51  # their blueprints are numbered from 1
# By that number. All the others are adults.
CHILD_SIZES_M = {
    **dict.fromkeys((9, 10, 11, 48, 49), (0.5, 0.5, 1.1)),
    **dict.fromkeys((12, 13, 14), (0.38, 0.38, 1.3)),
}
ADULT_SIZE_M = (0.38, 0.38, 1.86)


def _halved(size_m: Vector) -> Vector:
    return size_m[0] / 2, size_m[1] / 2, size_m[2] / 2


def _vehicle(
    name: str, shape: str, size_m: Vector, generation: int = 1, special: str = "", **unusual: bool
) -> Blueprint:
    fixed: dict[str, Value] = {
        "base_type": shape,
        "special_type": special,
        "object_type": "",
        "generation": generation,
        "number_of_wheels": 2 if shape in ("bicycle", "motorcycle") else 4,
        "has_lights": unusual.get("lights", generation == 2),
        "has_dynamic_doors": unusual.get("doors", generation == 2),
    }
    settable: dict[str, Value] = {"color": PAINTS[0], "sticky_control": True}
    return Blueprint(f"vehicle.{name}", shape, _halved(size_m), fixed, settable)


def _walker(number: int) -> Blueprint:
    age = "child" if number in CHILD_SIZES_M else "adult"
    half_size_m = _halved(CHILD_SIZES_M.get(number, ADULT_SIZE_M))
    fixed: dict[str, Value] = {"age": age, "gender": "other", "generation": 2}
    settable = {"is_invincible": True}
    return Blueprint(f"walker.pedestrian.{number:04}", "walker", half_size_m, fixed, settable)


def _prop(name: str, shape: str) -> Blueprint:
    return Blueprint(f"static.prop.{name}", shape, _halved(PROP_SIZES_M[name]))


def _stall(name: str) -> Blueprint:
    """Scenarios stand a walker inside its bounding box, so only its middle is solid."""
    whole = _prop(name, "cabinet")
    long_m, _, high_m = whole.half_size_m
    return replace(whole, half_size_m=(long_m, long_m, high_m), canopy_m=whole.half_size_m)


_ALL = (
    _vehicle("audi.a2", "car", (3.71, 1.79, 1.55)),
    _vehicle("audi.etron", "car", (4.86, 2.03, 1.65), special="electric"),
    _vehicle("audi.tt", "car", (4.18, 1.99, 1.39)),
    _vehicle("bmw.grandtourer", "car", (4.61, 2.24, 1.67)),
    _vehicle("chevrolet.impala", "car", (5.36, 2.03, 1.41)),
    _vehicle("citroen.c3", "car", (3.99, 1.85, 1.62)),
    _vehicle("dodge.charger_2020", "car", (5.01, 1.88, 1.53), 2),
    _vehicle("dodge.charger_police", "car", (4.97, 2.04, 1.54), special="emergency"),
    _vehicle("dodge.charger_police_2020", "car", (5.24, 1.93, 1.64), 2, "emergency"),
    _vehicle("ford.crown", "car", (5.37, 1.80, 1.57), 2, "taxi"),
    _vehicle("ford.mustang", "car", (4.72, 1.89, 1.30)),
    _vehicle("jeep.wrangler_rubicon", "car", (3.87, 1.91, 1.88)),
    _vehicle("lincoln.mkz_2017", "car", (4.90, 2.13, 1.51)),
    _vehicle("lincoln.mkz_2020", "car", (4.892, 1.836, 1.49), 2),
    _vehicle("mercedes.coupe", "car", (5.03, 2.15, 1.65)),
    _vehicle("mercedes.coupe_2020", "car", (4.67, 1.81, 1.44), 2),
    _vehicle("micro.microlino", "car", (2.21, 1.48, 1.38), special="electric"),
    _vehicle("mini.cooper_s", "car", (3.81, 1.97, 1.48)),
    _vehicle("mini.cooper_s_2021", "car", (4.55, 2.10, 1.77), 2),
    _vehicle("nissan.micra", "car", (3.63, 1.85, 1.50)),
    _vehicle("nissan.patrol", "car", (4.60, 1.93, 1.85)),
    _vehicle("nissan.patrol_2021", "car", (5.57, 2.15, 2.05), 2),
    _vehicle("seat.leon", "car", (4.19, 1.82, 1.47)),
    _vehicle("tesla.model3", "car", (4.79, 2.16, 1.49), special="electric"),
    _vehicle("toyota.prius", "car", (4.51, 2.01, 1.52), special="electric"),
    _vehicle("ford.ambulance", "van", (6.37, 2.35, 2.43), 2, "emergency"),
    _vehicle("mercedes.sprinter", "van", (5.92, 1.99, 2.56), 2),
    _vehicle("volkswagen.t2", "van", (4.48, 2.07, 2.04)),
    _vehicle("volkswagen.t2_2021", "van", (4.44, 1.77, 1.99), 2),
    _vehicle("carlamotors.carlacola", "truck", (5.20, 2.63, 2.47)),
    _vehicle("carlamotors.european_hgv", "truck", (7.94, 2.89, 3.46), 2, lights=False, doors=False),
    _vehicle("carlamotors.firetruck", "truck", (8.47, 2.89, 3.83), 2, "emergency"),
    _vehicle(
        "tesla.cybertruck", "truck", (6.27, 2.39, 2.10), 2, "electric", lights=False, doors=False
    ),
    _vehicle("mitsubishi.fusorosa", "bus", (10.27, 3.94, 4.25), 2, doors=False),
    _vehicle("harley-davidson.low_rider", "motorcycle", (2.35, 0.77, 1.65)),
    _vehicle("kawasaki.ninja", "motorcycle", (2.04, 0.80, 1.52)),
    _vehicle("vespa.zx125", "motorcycle", (1.82, 0.87, 1.59)),
    _vehicle("yamaha.yzf", "motorcycle", (2.19, 0.87, 1.53)),
    _vehicle("bh.crossbike", "bicycle", (1.51, 0.87, 1.61)),
    _vehicle("diamondback.century", "bicycle", (1.66, 0.58, 1.62)),
    _vehicle("gazelle.omafiets", "bicycle", (1.84, 0.66, 1.78)),
    *map(_walker, range(1, WALKERS + 1)),
    _prop("advertisement", "cabinet"),
    _prop("busstop", "cabinet"),
    _stall("busstoplb"),
    _prop("container", "cabinet"),
    _stall("foodcart"),
    _prop("haybale", "cabinet"),
    _prop("haybalelb", "cabinet"),
    _prop("vendingmachine", "cabinet"),
    _prop("streetbarrier", "barrier"),
    _prop("trafficwarning", "barrier"),
    _prop("warningaccident", "warning"),
    _prop("warningconstruction", "warning"),
    _prop("constructioncone", "cone"),
    _prop("trafficcone01", "cone"),
    _prop("trafficcone02", "cone"),
    _prop("dirtdebris01", "debris"),
    _prop("dirtdebris02", "debris"),
    _prop("dirtdebris03", "debris"),
    Blueprint(MESH_PROP, settable={"mesh_path": "", "scale": 1.0}),
    # Scripts look this one up even when they want no walkers. Spawning it is refused.
    Blueprint(WALKER_AI),
    *SENSORS,
)
BLUEPRINTS = {blueprint.type_id: blueprint for blueprint in _ALL}


def parked_car(mesh_path: str, scale: float) -> Blueprint:
    """The mesh prop, with the body that its attributes ask for."""
    if not mesh_path:
        return BLUEPRINTS[MESH_PROP]
    name = PARKED_CARS.get(mesh_path.partition("/ParkedVehicles/")[2].partition("/")[0])
    if name is None:
        raise LackingError(f"the mesh {mesh_path!r}, only the parked cars")
    if not 0.5 <= scale <= 1.5:
        raise SimulatorError(f"{MESH_PROP}: scale must be from 0.5 to 1.5, not {scale:g}")
    model = BLUEPRINTS[f"vehicle.{name}"]
    x, y, z = (scale * half_m for half_m in model.half_size_m)
    return replace(BLUEPRINTS[MESH_PROP], shape=model.shape, half_size_m=(x, y, z))
