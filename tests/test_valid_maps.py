"""Valid OpenDRIVE loads, in a form that CARLA's client reads rightly."""

import re

import carla
import numpy as np
import pytest

from pilot_sim.towns.generator import Layout, generate_town
from pilot_sim.world.lanes import borders_of
from pilot_sim.world.town import Town

WIDTH = '<width sOffset="0" a="3.5" b="0" c="0" d="0"/>'
ROAD = f"""<?xml version="1.0" encoding="UTF-8"?>
<OpenDRIVE><header revMajor="1" revMinor="4"/>
<road name="Main" length="100" id="1" junction="-1"><link/>
<planView><geometry s="0" x="0" y="0" hdg="0" length="100"><line/></geometry></planView>
<elevationProfile/>
<lanes><laneSection s="0">
<left><lane id="1" type="driving">{WIDTH}</lane></left>
<center><lane id="0" type="none"/></center>
<right><lane id="-1" type="driving">{WIDTH}</lane></right>
</laneSection></lanes></road></OpenDRIVE>"""
ARC = ROAD.replace("<line/>", '<arc curvature="0.01"/>')
SUDDEN = '<width sOffset="0" a="3.5" b="0" c="3e13" d="-3e19"/>' + WIDTH.replace('"0"', '"1e-6"', 1)
LATE = 's="50" a="0" b="0" c="0" d="0"'


def town_of(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "Valid.xodr").write_text(text, encoding=encoding)
    return Town(path)


def places_m(opendrive):
    """As a client finds them, from the text that the server sends it."""
    found = (w.transform.location for w in carla.Map("T", opendrive).generate_waypoints(10.0))
    return np.array(sorted((round(at.x, 2), at.y, at.z) for at in found))


@pytest.mark.parametrize(
    ("old", "new", "plain"),
    [
        ("<line/>", '<spiral curvStart="0.01" curvEnd="0.01"/>', ARC),
        ("<line/>", '<spiral curvStart="0.01" curvEnd="0.010000000000000002"/>', ARC),
        ("<line/>", '<spiral curvStart="0" curvEnd="0"/>', ROAD),
        ("<line/>", '<arc curvature="0"/>', ROAD),
        ("<line/>", '<arc curvature="1e-12"/>', ROAD),
        ("<line/>", "<userData/><line/>", ROAD),
        (WIDTH, SUDDEN, ROAD),
        ("<lanes>", f"<lanes><laneOffset {LATE}/>", ROAD),
        ("<elevationProfile/>", f"<elevationProfile><elevation {LATE}/></elevationProfile>", ROAD),
        ("<link/>", '<link><successor elementType="junction" elementId="4"/></link>', ROAD),
        ("<OpenDRIVE>", '<OpenDRIVE xmlns="urn:example:opendrive-1.8">', ROAD),
    ],
    ids=lambda text: text[:40],
)
def test_it_gives_the_same_road_as_its_plain_form(tmp_path, old, new, plain):
    town = town_of(tmp_path, ROAD.replace(old, new))
    np.testing.assert_allclose(places_m(town.opendrive), places_m(plain), atol=0.02)


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_any_encoding_that_the_file_declares_is_read(tmp_path, encoding):
    text = ROAD.replace("UTF-8", encoding).replace("Main", "Hauptstraße")
    assert 'name="Hauptstraße"' in town_of(tmp_path, text, encoding).opendrive


def test_a_junction_may_have_the_id_of_a_road(tmp_path):
    plain = generate_town("Small", 0, Layout(3, 2, (40, 60), is_county=False))
    junction_id = re.search(r'<junction [^>]*id="(\d+)"', plain)[1]
    shared = re.sub(
        rf'(<junction [^>]*id|junction|elementType="junction" elementId)="{junction_id}"',
        r'\1="1"',
        plain,
    )
    assert shared != plain
    links = [len(town_of(tmp_path, text).map.get_topology()) for text in (shared, plain)]
    assert links[0] == links[1]


@pytest.mark.parametrize("rule", ["RHT", "LHT"])
def test_a_roads_borders_are_its_outer_edges_on_whichever_side_it_drives(tmp_path, rule):
    town = town_of(tmp_path, ROAD.replace("<road ", f'<road rule="{rule}" '))
    borders = list(borders_of(town.lanes_of(next(iter(town.surveys_m)))))
    assert sorted(border.points_m[0, 1] for border in borders) == pytest.approx([-3.5, 3.5])
    for border in borders:
        assert border.points_m[:, 1] * border.outward[:, 1] == pytest.approx(3.5)
