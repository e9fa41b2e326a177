from typing import Annotated

from typer import Option

from carla_pilot import lookup
from carla_pilot.cli import options
from pilot_core.errors import InputError
from pilot_eval.runs.processes import LOOPBACK
from pilot_sim.towns import DEFAULT_TOWN, Towns


def sim(
    port: Annotated[
        int, Option(min=0, max=65534, help="Streams use the next. 0 takes any.")
    ] = 2000,
    maps: options.Maps = None,
    town: Annotated[str, Option(help="The town to start in.")] = DEFAULT_TOWN,
    seed: Annotated[int, Option(min=0, help="Of the towns' colours, textures and scenery.")] = 0,
    host: Annotated[
        str, Option(help="The address to listen on. Whoever can reach it can control the server.")
    ] = LOOPBACK,
    client: Annotated[
        str | None, Option(help="The clients' version: 0.9.15 or 0.9.16.", show_default="ours")
    ] = None,
) -> None:
    """Run the embedded server alone, for any CARLA client."""
    import asyncio

    from pilot_sim.protocol.server import ProtocolServer
    from pilot_sim.protocol.simulation import Simulation
    from pilot_sim.protocol.warm_up import warm_up
    from pilot_sim.releases import INSTALLED, release_of

    if not host:
        raise InputError("--host is empty. Give an address, or leave it out for loopback.")
    release = release_of(client) if client else INSTALLED
    server = ProtocolServer(Simulation(Towns(lookup.map_folders(maps)), town, seed, release))
    warm_up()
    asyncio.run(server.serve(host, port, lambda at: print(f"Listening on {host}:{at}", flush=True)))
