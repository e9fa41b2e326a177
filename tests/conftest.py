import carla
import pytest
from hypothesis import settings
from support import DATASET_OPTIONS, UNSET, drive, running_server

from carla_pilot.lookup import read_preset
from data_collection.dataset.store import DatasetFolder
from pilot_core.route_files import Route, write_routes
from pilot_sim.towns import DEFAULT_TOWN, Towns
from pilot_sim.world.town import Town

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def as_a_new_user(monkeypatch):
    """For calls of the library: with no official checkouts, as `support.environment` has it."""
    for variable in UNSET:
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(scope="session")
def town():
    return Town(Towns().file(DEFAULT_TOWN))


@pytest.fixture(scope="session")
def config():
    return read_preset("small").policy


@pytest.fixture(scope="session")
def short_route(tmp_path_factory):
    """A routes file with 60 m of straight road."""
    path = tmp_path_factory.mktemp("routes") / "short route.xml"
    write_routes(path, [Route("7", DEFAULT_TOWN, [(215, -280, 0), (215, -340, 0)])])
    return path


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """The first smoke route, which has a red light, a turn and a walker."""
    out = tmp_path_factory.mktemp("dataset")
    drive("collect", out, *DATASET_OPTIONS)
    return DatasetFolder.open(out)


@pytest.fixture(scope="session")
def port(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server")) as port:
        yield port


@pytest.fixture(scope="session")
def client(port):
    client = carla.Client("127.0.0.1", port, 2)
    client.set_timeout(60.0)
    client.get_world().apply_settings(carla.WorldSettings(True, fixed_delta_seconds=0.05))
    return client


@pytest.fixture
def world(client):
    world = client.get_world()
    world.reset_all_traffic_lights()
    yield world
    for actor in world.get_actors():
        if actor.type_id.startswith(("vehicle", "walker", "sensor", "static")):
            actor.destroy()
    world.tick()
