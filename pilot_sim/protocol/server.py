"""The two listening sockets, and the limits on what their clients can hold."""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import Any, Literal, cast

import msgpack
from pydantic import TypeAdapter

from pilot_sim.errors import LackingError, SimulatorError
from pilot_sim.protocol.dispatch import answer, reason_for, void_result
from pilot_sim.protocol.simulation import FREE_RUNNING_DT_S, Simulation

log = logging.getLogger(__name__)

# These keep a faulty or stalled client from taking the memory that all clients share.
LARGEST_REQUEST_BYTES = 16 * 2**20  # and so the largest town that a client can send
LARGEST_BACKLOG_BYTES = 256 * 2**20  # of all connections together
UNCOUNTED_BACKLOG_BYTES = 2**16  # below this, a send skips adding up every connection's backlog
MOST_CONNECTIONS = 500  # under the usual limit of 1024 open files
LONGEST_ARRAY = 100_000  # room for a batch of ten commands for each actor of a full world

# Time for a client's Traffic Manager to end its step before a load is answered, and then for the
# client to resubscribe. Every load takes this much longer.
LOAD_PAUSE_S = 0.25

_REQUEST = TypeAdapter(tuple[Literal[0], int, str, list[Any]])  # 0, id, name, arguments
ALL_MAP_LAYERS = 0xFFFF  # CARLA's MapLayer::All
_LOAD_ARGUMENTS = TypeAdapter(tuple[str, bool, int])


class _Connection(asyncio.Protocol):
    unparsed_bytes = 0

    def __init__(self, server: "ProtocolServer") -> None:
        self.server, self.sim = server, server.sim

    @property
    def backlog_bytes(self) -> int:
        return self.unparsed_bytes + self.transport.get_write_buffer_size()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.server.connections.add(self)
        if len(self.server.connections) > MOST_CONNECTIONS:
            self.drop(f"there are {MOST_CONNECTIONS} already")

    def connection_lost(self, error: Exception | None) -> None:
        self.server.connections.discard(self)

    def send(self, data: bytes) -> None:
        self.limit_backlog()
        if not self.transport.is_closing():
            self.transport.write(data)

    def limit_backlog(self) -> None:
        connections = self.server.connections
        if (
            self.backlog_bytes > UNCOUNTED_BACKLOG_BYTES
            and sum(other.backlog_bytes for other in connections) > LARGEST_BACKLOG_BYTES
        ):
            max(connections, key=lambda other: other.backlog_bytes).drop("it has stalled")

    def drop(self, reason: str) -> None:
        log.warning("dropped a client: %s", reason)
        self.server.connections.discard(self)
        self.transport.abort()


class _CallConnection(_Connection):
    def __init__(self, server: "ProtocolServer") -> None:
        super().__init__(server)
        self._requests = msgpack.Unpacker(
            max_buffer_size=LARGEST_REQUEST_BYTES, max_array_len=LONGEST_ARRAY, max_map_len=0
        )
        self._received_bytes = self._parsed_bytes = 0
        self._traffic_manager_ports: list[int] = []
        self._unheard_refusal: str | None = None

    def data_received(self, data: bytes) -> None:
        try:
            self._received_bytes += len(data)
            self._requests.feed(data)
            for request in self._requests:
                self._parsed_bytes, self.unparsed_bytes = self._requests.tell(), 0
                _, call_id, name, (flags, *arguments) = _REQUEST.validate_python(request)
                if not self.transport.is_closing():
                    self._call(call_id, name, arguments, is_awaited=flags != [True])
            self.unparsed_bytes = self._received_bytes - self._parsed_bytes
            if self.unparsed_bytes > LARGEST_REQUEST_BYTES:
                raise ValueError("its request is too large")
            self.limit_backlog()
        except (ValueError, RecursionError, msgpack.UnpackException) as error:
            self.drop(reason_for(error))

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        for port in self._traffic_manager_ports:
            self.sim.traffic_managers.pop(port, None)

    def _call(self, call_id: int, name: str, arguments: list[Any], is_awaited: bool) -> None:
        if name == "load_new_episode":
            self._load(call_id, *_LOAD_ARGUMENTS.validate_python(arguments))
        elif name == "tick_cue" and self._unheard_refusal:
            self._reply(call_id, None, [[0, [self._unheard_refusal]]])
            self._unheard_refusal = None
        else:
            on_refusal = None if is_awaited else self._remember_refusal
            error, result = answer(self.sim, name, arguments, on_refusal)
            if name == "add_traffic_manager_running" and result == [[1, True]]:
                self._traffic_manager_ports.append(arguments[0][1])
            self._reply(call_id, error, result)

    def _remember_refusal(self, name: str, error: Exception) -> None:
        """The client never reads a setter's reply, so its next tick carries the error."""
        if isinstance(error, LackingError) and not self._unheard_refusal:
            self._unheard_refusal = f"{name} was refused: {error}"

    def _reply(self, call_id: int, error: str | None, result: Any) -> None:
        self.send(msgpack.packb([1, call_id, error, result]))

    def _load(self, call_id: int, name: str, reset_settings: bool, layers: int) -> None:
        try:
            if layers != ALL_MAP_LAYERS:
                raise LackingError("map layers")
            town = self.sim.read_town(name)
        except SimulatorError as error:
            self._reply(call_id, None, void_result(str(error)))
            return

        def finish() -> None:
            self._reply(call_id, None, void_result())
            self.sim.schedule_episode(town, reset_settings)
            self.server.hold_clock(LOAD_PAUSE_S)

        # The client crashes if this reply lands while its Traffic Manager is in mid-step.
        asyncio.get_running_loop().call_later(LOAD_PAUSE_S, finish)


class _StreamConnection(_Connection):
    _greeting = b""
    _stream_id: int | None = None

    def data_received(self, data: bytes) -> None:
        if self._stream_id is None:
            self._greeting += data
            if len(self._greeting) >= 4:
                self._stream_id = int.from_bytes(self._greeting[:4], "little")
                self.sim.subscribe(self._stream_id, self.send)

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        if self._stream_id is not None:
            self.sim.unsubscribe(self._stream_id, self.send)


class ProtocolServer:
    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.connections: set[_Connection] = set()
        self._resume_at_s = 0.0

    def hold_clock(self, duration_s: float) -> None:
        """Give a client time to resubscribe before a free-running world changes episode."""
        self._resume_at_s = asyncio.get_running_loop().time() + duration_s

    async def serve(self, host: str, port: int, on_ready: Callable[[int], None]) -> None:
        """Serve calls on `port` and streams on the next one; with port 0, on any free two."""
        loop = asyncio.get_running_loop()
        calls, streams = _listen(host, port), _listen(host, port + 1 if port else 0)
        self.sim.stream_port = streams.getsockname()[1]
        await loop.create_server(lambda: _CallConnection(self), sock=calls)
        await loop.create_server(lambda: _StreamConnection(self), sock=streams)
        on_ready(calls.getsockname()[1])
        while True:
            await asyncio.sleep(FREE_RUNNING_DT_S)
            if not self.sim.settings.synchronous and loop.time() >= self._resume_at_s:
                self.sim.tick()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise SimulatorError(f"Cannot listen on port {port} of {host}: {reason}.") from error
