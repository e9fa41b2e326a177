import codecs
from dataclasses import replace

import pytest
from support import SHARED

from leaderboard_configs import SMOKE_ROUTES
from pilot_core.errors import InputError
from pilot_core.route_files import (
    LARGEST_ROUTES_BYTES,
    read_routes,
    write_for_evaluator,
    write_routes,
)

TEXT = SMOKE_ROUTES.read_text()


def test_routes_survive_writing_and_reading(tmp_path):
    routes = read_routes(SMOKE_ROUTES)
    assert routes[0].keypoints_m == [(215, -165, 0), (282, -246, 0)]
    assert routes[0].scenarios[0].value("distance", "12") == "28"
    # A route that was read is written as its own XML, and any other from its fields.
    for written in (routes, [replace(route, xml="") for route in routes]):
        write_routes(tmp_path / "copy.xml", written)
        assert read_routes(tmp_path / "copy.xml") == routes


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("utf-8", "utf-16").encode("utf-16"),
        TEXT.encode("utf-16"),
        TEXT.replace("<waypoints>", "<waypoints><!-- café -->")
        .replace("utf-8", "latin1")
        .encode("latin1"),
        f"\n{TEXT}".replace("<trigger_point", "<!-- <x/> --><trigger_point").encode(),
    ],
    ids=["byte-order mark", "CRLF", "UTF-16", "UTF-16 that says UTF-8", "Latin-1", "comments"],
)
def test_files_as_editors_save_them(tmp_path, saved):
    (tmp_path / "saved.xml").write_bytes(saved)
    assert read_routes(tmp_path / "saved.xml") == read_routes(SMOKE_ROUTES)


def test_subset_ranges_follow_the_file_not_the_numbers(tmp_path):
    (tmp_path / "r.xml").write_text(TEXT.replace('id="0"', 'id="9"'))
    assert [route.id for route in read_routes(tmp_path / "r.xml", "9-1")] == ["9", "1"]
    assert [route.id for route in read_routes(tmp_path / "r.xml", "2, 9")] == ["9", "2"]
    with pytest.raises(InputError, match="runs backwards"):
        read_routes(tmp_path / "r.xml", "1-9")
    with pytest.raises(InputError, match="no route with the id '5'"):
        read_routes(tmp_path / "r.xml", "5")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</routes>", "", "not valid XML"),
        ('x="282.0"', 'x="282,0"', "route 0: <position> has x='282,0'"),
        ('x="282.0"', 'x="nan"', "not a number"),
        ('id="1" town="TownPilot"', 'id="1"', "route 1: a <route> has no town"),
        ('id="1"', 'id="0"', "more than one route with the id 0"),
        ("<trigger_point", "<trigger", "has no <trigger_point>"),
        ('<position x="282.0" y="-246.0" z="0.0" />', "", "at least two"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    (tmp_path / "bad.xml").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_routes(tmp_path / "bad.xml")


def test_the_1_0_format_is_read(tmp_path):
    points = '<waypoint x="1" y="2" z="0" yaw="9"/><waypoint x="3" y="4" z="0" yaw="9"/>'
    (tmp_path / "old.xml").write_text(
        f'<routes><route id="a" town="T">{points}<weather id="Wet" wetness="7"/></route></routes>'
    )
    (route,) = read_routes(tmp_path / "old.xml")
    assert route.keypoints_m == [(1, 2, 0), (3, 4, 0)]
    assert route.weathers == [{"route_percentage": 0, "wetness": 7}]


def test_an_evaluator_gets_a_numbered_route_with_nothing_lost(tmp_path):
    other = '<other_actor model="a"/><other_actor model="b"/><trigger_point'
    text = TEXT.replace('id="0"', 'id="first"').replace('x="282.0"', 'x="282.123456"')
    (tmp_path / "r.xml").write_text(
        text.replace("<trigger_point", other).replace('name="', 'name="../')
    )
    route = read_routes(tmp_path / "r.xml")[0]
    write_for_evaluator(tmp_path / "one.xml", route, 5)
    (written,) = read_routes(tmp_path / "one.xml")
    assert (written.id, written.keypoints_m) == ("5", route.keypoints_m)
    assert (written.xml.count("<other_actor"), written.xml.count("../")) == (2, 0)


@pytest.mark.parametrize("entity", ['"x"', 'SYSTEM "routes.xml"'])
def test_entities_are_refused(tmp_path, entity):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    for used in ("e0", "e12"):
        body = TEXT.partition("?>")[2].replace('id="0"', f'id="&{used};"')
        (tmp_path / "r.xml").write_text(f"<!DOCTYPE routes [<!ENTITY e0 {entity}>{laughs}]>{body}")
        # Only after the file's name, since its folder is named after this test.
        with pytest.raises(InputError, match=r"(?i)r\.xml .*entit"):
            read_routes(tmp_path / "r.xml")


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big.xml").write_text(TEXT + " " * LARGEST_ROUTES_BYTES)
    with pytest.raises(InputError, match="32 MiB"):
        read_routes(tmp_path / "big.xml")


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the benchmarks' route files")
@pytest.mark.parametrize(
    ("name", "count"), [("bench2drive220", 220), ("longest6", 36), ("longest6_v1", 36)]
)
def test_benchmark_files_are_read_whole(name, count):
    assert len(read_routes(SHARED / "routes" / f"{name}.xml")) == count
