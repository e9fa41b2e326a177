import pytest
from hypothesis import settings

from carla_pilot.options import read_preset
from planner.route_files import Route, write_routes
from simulator.towns import DEFAULT_TOWN, find_towns
from simulator.world.town import Town

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def town():
    return Town(find_towns()[DEFAULT_TOWN])


@pytest.fixture(scope="session")
def config():
    return read_preset("small").policy


@pytest.fixture(scope="session")
def short_route(tmp_path_factory):
    """A routes file with 60 m of straight road."""
    path = tmp_path_factory.mktemp("routes") / "short route.xml"
    write_routes(path, [Route("7", DEFAULT_TOWN, [(215, -280, 0), (215, -340, 0)])])
    return path
