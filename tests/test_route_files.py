import codecs

import pytest
from support import SHARED

from leaderboard_configs import SMOKE_ROUTES
from planner.errors import InputError
from planner.route_files import read_routes, write_routes

TEXT = SMOKE_ROUTES.read_text()


def test_routes_survive_writing_and_reading(tmp_path):
    routes = read_routes(SMOKE_ROUTES)
    assert routes[0].keypoints_m == [(215, -165, 0), (282, -246, 0)]
    assert routes[0].scenarios[0].value("distance", "12") == "28"
    write_routes(tmp_path / "copy.xml", routes)
    assert read_routes(tmp_path / "copy.xml") == routes


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("utf-8", "utf-16").encode("utf-16"),
    ],
    ids=["byte-order mark", "CRLF", "UTF-16"],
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


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the benchmarks' route files")
@pytest.mark.parametrize(("name", "count"), [("bench2drive220", 220), ("longest6", 36)])
def test_benchmark_files_are_read_whole(name, count):
    assert len(read_routes(SHARED / "routes" / f"{name}.xml")) == count
