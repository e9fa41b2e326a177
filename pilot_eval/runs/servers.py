"""The server that a worker drives on: an embedded one, a CARLA that it launches, or the user's."""

import os
import re
import socket
import subprocess
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import carla

from pilot_core.errors import InputError
from pilot_eval.guard import server_environment
from pilot_eval.hosted.machine import SERVER_SCRIPT
from pilot_eval.official.host import Host
from pilot_eval.runs.job import Address, Job, Run
from pilot_eval.runs.processes import LOOPBACK, ONE_THREAD, child, free_port, read_log

LISTENING = re.compile(r"Listening on [\d.]+:(\d+)")
ANSWER_S = 10.0
CARLA_PORTS = 3  # for calls, for streams, and for secondary servers
LOG_TAIL_LINES = 20
EmbeddedCommand = Callable[[Run, Job], list[str]]


class ServerStartError(InputError):
    pass


class Answer(NamedTuple):
    version: str
    towns: set[str]


def ask(address: Address) -> Answer | None:
    try:
        socket.create_connection(address, ANSWER_S).close()
        client = carla.Client(*address, 1)
        client.set_timeout(ANSWER_S)
        # CARLA gives its towns and its version even when its game thread has hung, but not this.
        client.get_world().get_settings()
        towns = {name.rpartition("/")[2] for name in client.get_available_maps()}
        return Answer(client.get_server_version(), towns)
    except (OSError, RuntimeError):
        return None


def check_answer(answer: Answer, server: str, host: Host, towns: Iterable[str] = ()) -> None:
    # A build from source gives a commit's hash, which says nothing.
    release = re.match(r"\d+\.\d+\.\d+", answer.version)
    if release and not host.client_version.startswith(release[0]):
        raise InputError(
            f"{server} is CARLA {release[0]}, but the client is {host.client_version}. "
            + _how_to_get_client(release[0], host)
        )
    if missing := sorted(set(towns) - answer.towns):
        known = ", ".join(sorted(answer.towns))
        raise InputError(f"Unknown town {missing[0]!r}. {server} has {known}.")


def _how_to_get_client(release: str, host: Host) -> str:
    if release == "0.9.15" and int(host.python_version.split(".")[1]) > 10:
        return (
            f"That client has no wheel for Python {host.python_version}, so use Python 3.10. In a "
            "clone, remove .venv and run: CARLA_CLIENT=0.9.15 ./run_eval.sh"
        )
    return f"Run: {host.python} -m pip install carla=={release}"


def carla_script() -> Path:
    return Path(os.environ["CARLA_ROOT"], SERVER_SCRIPT).resolve()


class Server:
    """One that the user runs."""

    address: Address
    log: Path | None = None

    def __init__(self, run: Run) -> None:
        self._run = run
        self.agent_environment: dict[str, str] = {}
        if isinstance(run.server, Address):
            self.address = run.server

    def start(self, job: Job) -> Generator[None, None, None]:
        """Yields until it is ready for this route."""
        yield
        if not ask(self.address):
            raise ServerStartError(
                f"The server at {self.address} no longer answers. Start it, and run this again."
            )

    @property
    def has_ended(self) -> bool:
        return False

    def is_well(self) -> bool:
        return not self.has_ended and bool(ask(self.address))

    def after_route(self, went_well: bool) -> None:
        pass

    def stop(self) -> None:
        pass


class _OwnServer(Server):
    log: Path
    _process: subprocess.Popen[bytes] | None = None

    def _launch(
        self, command: list[str], environment: dict[str, str], is_ready: Callable[[], bool]
    ) -> Generator[None, None, None]:
        self._children, deadline_s = ExitStack(), time.monotonic() + max(self._run.timeout_s, 120)
        self._process = process = self._children.enter_context(
            child(command, self.log, environment)
        )
        while not is_ready():
            if self.has_ended or time.monotonic() > deadline_s:
                what = f"ended with status {process.returncode}" if self.has_ended else "is silent"
                self.stop()
                tail = "\n".join(read_log(self.log).splitlines()[-LOG_TAIL_LINES:])
                raise ServerStartError(
                    f"The server did not start: it {what}. `carla-pilot doctor --server "
                    f"{self._run.server}` may tell why. The end of {self.log}:\n{tail}"
                )
            yield

    @property
    def has_ended(self) -> bool:
        return self._process is None or self._process.poll() is not None

    def stop(self) -> None:
        if self._process:
            self._children.close()
        self._process = None


class EmbeddedServer(_OwnServer):
    """A new one for each route, since it starts in a second."""

    def __init__(self, run: Run, command: EmbeddedCommand) -> None:
        super().__init__(run)
        self._command = command

    def start(self, job: Job) -> Generator[None, None, None]:
        def is_listening() -> bool:
            if ready := LISTENING.search(read_log(self.log)):
                self.address = Address(LOOPBACK, int(ready[1]))
            return bool(ready)

        self.log = job.folder / "server.log"
        yield from self._launch(
            self._command(self._run, job), ONE_THREAD | os.environ, is_listening
        )

    def after_route(self, went_well: bool) -> None:
        self.stop()


class CarlaServer(_OwnServer):
    """Kept from route to route, since it takes many seconds to start."""

    def __init__(self, run: Run, worker: int) -> None:
        super().__init__(run)
        number, self._adapter = run.gpus[worker % len(run.gpus)]
        self.log = run.out / f"server-{run.shard[0]}-{worker}.log"
        # Left alone, CUDA counts from the fastest GPU, and not as nvidia-smi does.
        self.agent_environment = {
            "CUDA_VISIBLE_DEVICES": str(number),
            "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
        }

    def start(self, job: Job) -> Generator[None, None, None]:
        def answers() -> bool:
            if answer := ask(self.address):
                towns = (route.town for route in self._run.routes)
                check_answer(answer, str(carla_script()), self._run.host, towns)
            return bool(answer)

        if self.has_ended:
            self.stop()
            self.address = Address(LOOPBACK, free_port(CARLA_PORTS))
            flags = (f"-carla-rpc-port={self.address.port}", f"-graphicsadapter={self._adapter}")
            command = [str(carla_script()), "-RenderOffScreen", "-nosound", *flags]
            # The guard keeps its ports, which have no authentication, on loopback.
            yield from self._launch(command, server_environment(), answers)

    def after_route(self, went_well: bool) -> None:
        if not went_well:
            self.stop()


def server_for(run: Run, worker: int, embedded_command: EmbeddedCommand) -> Server:
    if run.server == "embedded":
        return EmbeddedServer(run, embedded_command)
    return CarlaServer(run, worker) if run.server == "carla" else Server(run)
