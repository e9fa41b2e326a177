"""A client that misbehaves costs only its own connection."""

import asyncio
import inspect
import itertools
import math
import socket
from unittest.mock import Mock

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stage import NORTHBOUND, run, spawn

from pilot_sim.protocol import dispatch, server
from pilot_sim.protocol.simulation import Simulation
from pilot_sim.releases import INSTALLED
from pilot_sim.towns import DEFAULT_TOWN, Towns
from pilot_sim.world.catalogue import BLUEPRINTS

PLACE = [[215.0, -170.0, 0.0], [0.0, -90.0, 0.0]]
EXTREMES = [math.nan, math.inf, -1e300, 1e-300, 1e6, -1, 0, 2**31, 2**64 - 1, "", "1e99", b"\xff"]
LEAVES = st.one_of(st.sampled_from(EXTREMES), st.none(), st.booleans(), st.floats(), st.text())
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4), max_leaves=6)
SENSORS = [b for b in BLUEPRINTS.values() if "sensor_tick" in b.settable]
SMALL = [["image_size_x", 2, "8"], ["image_size_y", 2, "8"]]


def request(name, *arguments, call_id=1):
    return msgpack.packb([0, call_id, name, [[False], *arguments]])


@pytest.fixture(scope="module")
def sim():
    return Simulation(Towns(), DEFAULT_TOWN)


def spawned(sim, type_id, place=PLACE, parent_id=0, attributes=()):
    arguments = [[0, type_id, list(attributes)], place, parent_id]
    ((succeeded, actor),) = dispatch.answer(sim, "spawn_actor_with_parent", arguments)[1]
    return actor[0] if succeeded else None


def clear(sim):
    for actor in list(sim.world.actors.values()):
        if actor.blueprint.type_id in BLUEPRINTS:
            sim.world.destroy(actor)


def replies_to(sim, chunks):
    """What a connection writes when it is given these chunks, and whether it hung up."""

    async def converse():
        transport = Mock(
            **{"get_write_buffer_size.return_value": 0, "is_closing.return_value": False}
        )
        connection = server._CallConnection(server.ProtocolServer(sim))
        connection.connection_made(transport)
        for chunk in chunks:
            connection.data_received(chunk)
        connection.connection_lost(None)
        written = [msgpack.unpackb(call.args[0]) for call in transport.write.call_args_list]
        return written, transport.abort.called

    return asyncio.run(converse())


@given(st.lists(st.integers(0, 90), max_size=8))
def test_requests_are_answered_however_they_are_cut(sim, cuts):
    stream = b"".join(request("version", call_id=n) for n in range(5)) + request("version")[:-1]
    bounds = [0, *sorted(cuts), len(stream)]
    chunks = [stream[start:end] for start, end in itertools.pairwise(bounds)]
    assert replies_to(sim, chunks) == (
        [[1, n, None, [[1, INSTALLED.version]]] for n in range(5)],
        False,
    )


def valid_calls(sim):
    vehicle = spawned(sim, "vehicle.audi.tt")
    walker = spawned(sim, "walker.pedestrian.0001", [[215.0, -180.0, 1.0], PLACE[1]])
    light, triple = sim.world.lights[0].id, [1.0, 2.0, -3.0]
    control = [0.5, 0.1, 0.0, False, False, False, 1]
    description = [0, "vehicle.audi.tt", [["color", 5, "1,2,3"], ["role_name", 4, "hero"]]]
    spawning = [
        [0, [description, [[215.0, -200.0, 0.0], PLACE[1]], [False], [[[2, [0, control]]]]]]
    ]
    return {
        "apply_batch": [[spawning, [[6, [walker, PLACE]]], [[18, [vehicle, 8]]]], True],
        "apply_control_to_vehicle": [vehicle, control],
        "apply_control_to_walker": [walker, [triple, 1.0, False]],
        "enable_actor_constant_velocity": [vehicle, [1.0, 0.0, 0.0]],
        "set_actor_transform": [vehicle, PLACE],
        "set_actor_target_velocity": [vehicle, triple],
        "set_actor_target_angular_velocity": [vehicle, [0.0, 0.0, -3.0]],
        "set_vehicle_light_state": [vehicle, [8]],
        "set_traffic_light_state": [light, 1],
        "set_traffic_light_green_time": [light, 5.0],
        "set_weather_parameters": [[10.0] * 14],
        "set_episode_settings": [
            [True, False, [True, 0.05], True, 0.01, 10, 0.0, True, 1.0, 1.0, True]
        ],
        "add_traffic_manager_running": [["127.0.0.1", 8000]],
        "get_sensor_token": [1],
        "project_point": [triple, [0.0, 0.0, -1.0], 9.0],
    }


def spoil(value, data):
    """The same arguments, with one part replaced."""
    if not isinstance(value, list) or not value or data.draw(st.integers(0, 9)) == 9:
        return data.draw(st.sampled_from(EXTREMES) | VALUES)
    index = data.draw(st.integers(0, len(value) - 1))
    return [*value[:index], spoil(value[index], data), *value[index + 1 :]]


def assert_alive(sim):
    frame = sim.frame
    replies, _ = replies_to(sim, [request("tick_cue"), request("get_vehicle_light_states")])
    assert replies[0][3] == [[1, frame + 1]]
    assert all(math.isfinite(sum(a.tick_pose.values())) for a in sim.world.actors.values())


@settings(max_examples=600)
@given(st.data())
def test_no_spoiled_call_stops_the_world(sim, data):
    clear(sim)
    calls = valid_calls(sim)
    name = data.draw(st.sampled_from(sorted(calls)))
    replies, hung_up = replies_to(sim, [msgpack.packb(spoil([0, 1, name, [[False]]], data))])
    assert hung_up or len(replies) == 1
    index = data.draw(st.integers(0, len(calls[name]) - 1))
    calls[name][index] = spoil(calls[name][index], data)
    replies, hung_up = replies_to(sim, [request(name, *calls[name])])
    assert hung_up or len(replies) == 1
    assert_alive(sim)


def test_the_calls_that_get_spoiled_are_valid(sim):
    clear(sim)
    for name, arguments in valid_calls(sim).items():
        error, results = dispatch.answer(sim, name, arguments)
        outcomes = [r[0] for r in results] if name == "apply_batch" else results
        assert error is None
        assert all(
            outcome == [False] or (outcome[0] is not True and outcome[0] == 1)
            for outcome in outcomes
        ), name


@settings(max_examples=200)
@given(st.sampled_from(sorted(dispatch.CALLS)), st.data())
def test_every_call_answers_whatever_it_is_given(sim, name, data):
    count = len(inspect.signature(dispatch.CALLS[name]).parameters) - 1
    arguments = data.draw(st.lists(VALUES | st.integers(0, 60), min_size=count, max_size=count + 1))
    replies, hung_up = replies_to(sim, [request(name, *arguments)])
    assert (len(replies), hung_up) == (1, False)
    assert_alive(sim)


@settings(max_examples=150)
@given(st.sampled_from(SENSORS), st.data())
def test_a_sensor_is_refused_or_it_measures(sim, blueprint, data):
    clear(sim)
    name = data.draw(st.sampled_from(sorted(blueprint.settable)))
    text = data.draw(
        st.sampled_from(["nan", "inf", "-inf", "1e300", "-1", "0", "0.5", "1", "x", ""])
    )
    if sensor_id := spawned(sim, blueprint.type_id, attributes=[*SMALL, [name, 3, text]]):
        messages = []
        sim.subscribe(sensor_id, messages.append)
        sim.tick()
        assert len(messages) == 1


def test_the_sensors_that_get_spoiled_are_valid(sim):
    clear(sim)
    assert [b.type_id for b in SENSORS if not spawned(sim, b.type_id, attributes=SMALL)] == []
    clear(sim)


@pytest.mark.parametrize(
    "nonsense",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\xc1",
        b"\xdd\xff\xff\xff\xff",
        b"\x91" * 5000,
        b"\xc6\x7f\0\0\0" + bytes(17 * 2**20),
    ],
    ids=["text", "reserved byte", "endless array", "deep nesting", "too large"],
)
def test_nonsense_ends_its_connection(port, world, nonsense):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as stranger:
        try:
            stranger.sendall(nonsense)
            reply = stranger.recv(1)
        except ConnectionError:
            reply = b""
    assert reply == b""
    assert world.tick() + 1 == world.tick()


def test_a_subscriber_that_stops_reading_is_dropped(port, world):
    camera = spawn(
        world, "sensor.camera.rgb", y=-180, z=2, **NORTHBOUND, image_size_x=2048, image_size_y=2048
    )
    with socket.create_connection(("127.0.0.1", port), timeout=30) as calls:
        calls.sendall(request("get_sensor_token", camera.id))
        ((_, (token,)),) = msgpack.unpackb(calls.recv(1000))[3]
    with socket.create_connection(
        ("127.0.0.1", int.from_bytes(token[4:6], "little")), 30
    ) as stream:
        stream.sendall(token[:4])
        run(world, 1.25)  # 400 MiB of pictures
        received = sum(map(len, iter(lambda: stream.recv(2**20), b"")))
    assert 0 < received < server.LARGEST_BACKLOG_BYTES


def test_stalled_clients_share_one_allowance_and_the_worst_goes_first(sim):
    async def stall():
        host, transports = server.ProtocolServer(sim), []
        for share in (0.3, 0.5, 0.0, 0.3):
            backlog = int(share * server.LARGEST_BACKLOG_BYTES)
            transports.append(Mock(**{"get_write_buffer_size.return_value": backlog}))
            connection = server._StreamConnection(host)
            connection.connection_made(transports[-1])
            connection.send(b"frame")
        return [transport.abort.called for transport in transports]

    assert asyncio.run(stall()) == [False, True, False, False]
