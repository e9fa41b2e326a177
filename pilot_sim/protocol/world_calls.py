"""Calls about the episode, the map, the weather and the lights. Each has its name on the wire."""

from pathlib import Path

from pilot_sim.errors import LackingError, SimulatorError
from pilot_sim.protocol import wire
from pilot_sim.protocol.arguments import Duration, Number, Port, Text, Triple, UInt32
from pilot_sim.protocol.simulation import SENT_TOWN, Simulation, WorldSettings
from pilot_sim.protocol.wire import Wire
from pilot_sim.world.boxes import BoundingBox, level_box
from pilot_sim.world.signals import HEAD_HALF_SIZE_M, Colour, TrafficLight
from pilot_sim.world.tags import ROAD_USER_TAGS, Tag
from pilot_sim.world.town import Town
from pilot_sim.world.weather import Weather

SHORTEST_STEP_S = 0.001  # speeds and accelerations are found by dividing by the step
LONGEST_STEP_S = 1.0  # a tick's work grows with it: more collision steps, and more rays


def version(sim: Simulation) -> str:
    return sim.release.version


def get_episode_info(sim: Simulation) -> Wire:
    return [sim.episode_id, get_sensor_token(sim, wire.WORLD_STREAM)]


def get_sensor_token(sim: Simulation, stream_id: UInt32) -> Wire:
    return [wire.stream_token(stream_id, sim.stream_port)]


def get_episode_settings(sim: Simulation) -> WorldSettings:
    return sim.settings


def set_episode_settings(sim: Simulation, settings: WorldSettings) -> int:
    if not SHORTEST_STEP_S <= settings.dt_s <= LONGEST_STEP_S:
        raise SimulatorError(
            f"fixed_delta_seconds must be from {SHORTEST_STEP_S} to {LONGEST_STEP_S}"
        )
    if settings.max_culling_m:
        raise LackingError("max_culling_distance")
    sim.settings = settings
    return sim.frame


def tick_cue(sim: Simulation) -> int:
    sim.tick()
    return sim.frame


def get_available_maps(sim: Simulation) -> list[str]:
    return [f"/Game/Carla/Maps/{name}" for name in sim.towns]


def get_map_info(sim: Simulation) -> Wire:
    town = sim.world.town
    return [f"Carla/Maps/{town.name}", [wire.encode_pose(pose) for pose in town.spawn_points]]


def get_map_data(sim: Simulation) -> str:
    return sim.world.town.opendrive


def copy_opendrive_to_file(sim: Simulation, opendrive: str, mesh_parameters: Wire) -> None:
    """The first half of `generate_opendrive_world`. The parameters shape only Unreal's meshes."""
    sim.sent_town = Town(Path(SENT_TOWN), opendrive.encode())


def get_required_files(sim: Simulation, folder: str) -> Wire:
    return []  # there is no navigation mesh, and no cache for the Traffic Manager


def get_actor_definitions(sim: Simulation) -> Wire:
    return wire.encode_blueprints(sim.release)


def get_spectator(sim: Simulation) -> Wire:
    return sim.describe(sim.world.spectator)


def get_weather_parameters(sim: Simulation) -> Weather:
    return sim.world.weather


def set_weather_parameters(sim: Simulation, fields: list[Number]) -> None:
    if len(fields) != len(Weather._fields):
        raise SimulatorError(f"the weather has {len(Weather._fields)} parameters")
    sim.world.weather = Weather(*fields)


def project_point(sim: Simulation, point: Triple, direction: Triple, distance_m: float) -> Wire:
    x, y, z = point
    if direction[0] or direction[1] or direction[2] >= 0:
        raise LackingError("project_point in any direction but straight down")
    ground_z = sim.world.terrain.ground_at(x, y, z).z
    return [0 <= z - ground_z <= distance_m, [[x, y, ground_z], Tag.ROAD]]


def query_lights_state(sim: Simulation, client: str) -> Wire:
    return []  # towns have no lamps to switch


def update_lights_state(sim: Simulation, client: str, lights: Wire, discard: bool) -> None:
    if lights:
        raise LackingError("street or building lights")


def update_day_night_cycle(sim: Simulation, client: str, active: bool) -> None:
    """It says who switches the lamps, of which there are none."""


def draw_debug_shape(sim: Simulation, shape: Wire) -> None:
    """Debug shapes are for the spectator's window, and there is none."""


def is_traffic_manager_running(sim: Simulation, port: Port) -> bool:
    return port in sim.traffic_managers


def get_traffic_manager_running(sim: Simulation, port: Port) -> Wire:
    return [sim.traffic_managers[port], port] if port in sim.traffic_managers else ["", 0]


def add_traffic_manager_running(sim: Simulation, address: tuple[Text, Port]) -> bool:
    host, port = address
    is_new = port not in sim.traffic_managers
    sim.traffic_managers.setdefault(port, host)
    return is_new


def destroy_traffic_manager(sim: Simulation, port: Port) -> bool:
    return sim.traffic_managers.pop(port, None) is not None


def set_traffic_light_state(sim: Simulation, light_id: int, colour: int) -> None:
    _changed(sim, light_id).colour = Colour(colour)


def set_traffic_light_green_time(sim: Simulation, light_id: int, time_s: Duration) -> None:
    _changed(sim, light_id).durations_s[Colour.GREEN] = time_s


def set_traffic_light_yellow_time(sim: Simulation, light_id: int, time_s: Duration) -> None:
    _changed(sim, light_id).durations_s[Colour.YELLOW] = time_s


def set_traffic_light_red_time(sim: Simulation, light_id: int, time_s: Duration) -> None:
    _changed(sim, light_id).durations_s[Colour.RED] = time_s


def get_group_traffic_lights(sim: Simulation, light_id: int) -> list[int]:
    light = sim.actor(light_id, TrafficLight)
    return [] if sim.is_dormant(light) else [other.id for other in light.group.lights]


def get_light_boxes(sim: Simulation, light_id: int) -> list[BoundingBox]:
    """Unlike any other place, CARLA gives these from its current origin."""
    light, (x, y, z) = sim.actor(light_id, TrafficLight), sim.streaming.origin_m
    if sim.is_dormant(light):
        raise SimulatorError("Function not available when the actor is dormant")
    return [
        BoundingBox((at.x - x, at.y - y, at.z - z), HEAD_HALF_SIZE_M, (0.0, at.yaw_deg, 0.0))
        for at in light.heads()
    ]


def get_all_level_BBs(sim: Simulation, tag: int) -> list[BoundingBox]:  # noqa: N802
    """Those of actors are among them, and nothing tells which."""
    if tag not in ROAD_USER_TAGS:
        raise LackingError("get_level_bbs for anything but vehicles and pedestrians")
    world = sim.world
    bodies = [actor for actor in world.loose_actors.values() if not sim.is_dormant(actor)]
    if tag == Tag.CAR:
        tiles = filter(sim.streaming.is_loaded, world.town.stretches.cells())
        bodies += world.scenery.parked_cars.by_roads_of(tiles)
    return [level_box(body) for body in bodies if body.blueprint.semantic_tag == tag]


def reset_traffic_light_group(sim: Simulation, light_id: int) -> None:
    sim.actor(light_id, TrafficLight).group.reset()


def reset_all_traffic_lights(sim: Simulation) -> None:
    for group in sim.world.light_groups:
        group.reset()


def freeze_all_traffic_lights(sim: Simulation, frozen: bool) -> None:
    for group in sim.world.light_groups:
        group.frozen, group.has_changed = frozen, True


def _changed(sim: Simulation, light_id: int) -> TrafficLight:
    light = sim.actor(light_id, TrafficLight)
    light.group.has_changed = True
    return light
