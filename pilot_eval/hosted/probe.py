"""Prints, as one line of JSON, the versions in the environment that will run the agent."""

from __future__ import annotations

import json
import os
import platform
import socket
from importlib.util import find_spec

import carla


def main(arguments: list[str]) -> None:
    # Only a client can say its version, since an egg has no metadata. It needs an address.
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        client = carla.Client(*unused.getsockname(), 1)
        versions = {"python": platform.python_version(), "carla": client.get_client_version()}
    if find_spec("py_trees"):
        from py_trees.version import __version__

        versions["py_trees"] = __version__
    print(json.dumps(versions), flush=True)
    os._exit(0)  # the client's threads can hang an orderly shutdown
