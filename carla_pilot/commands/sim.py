from typing import Annotated

from typer import Option

from carla_pilot import options
from simulator.towns import DEFAULT_TOWN, find_towns


def sim(
    port: Annotated[
        int, Option(min=0, max=65534, help="Streams use the next. 0 takes any.")
    ] = 2000,
    maps: options.Maps = None,
    town: Annotated[str, Option(help="The town to start in.")] = DEFAULT_TOWN,
) -> None:
    """Run the embedded server alone, on loopback, for any CARLA client."""
    import asyncio

    from simulator.protocol.server import HOST, Server
    from simulator.protocol.simulation import Simulation

    server = Server(Simulation(find_towns(options.map_folders(maps)), town))
    asyncio.run(server.serve(port, lambda bound: print(f"Listening on {HOST}:{bound}", flush=True)))
