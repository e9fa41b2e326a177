"""CARLA's parser crashes on many broken files, so they must be refused before it sees them."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilot_sim.errors import SimulatorError
from pilot_sim.protocol.simulation import Simulation
from pilot_sim.towns import Towns
from pilot_sim.towns.generator import Layout, generate_town
from pilot_sim.world.town import Town

TEXT = generate_town("Small", 0, Layout(3, 2, (40, 60), is_county=False))


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        ("</OpenDRIVE>", "", "no element found"),
        ("(?s)<OpenDRIVE>.*", "<routes/>", "its root is <routes>"),
        (' length="[^"]*" id="0"', ' length="nan" id="0"', "road 0: <road> has length='nan'"),
        (' id="1" junction', ' id="0" junction', "more than one road has the id 0"),
        ("<line />", "", "a <geometry> is none of line"),
        ("(?s)<planView>.*?</planView>", "", "needs <geometry> entries"),
        ("<width [^>]*>", "", "needs <width> entries"),
        ('<lane id="2"', '<lane id="7"', "not numbered outwards"),
        ('elementId="[^"]*"', 'elementId="999"', "999, which does not exist"),
        ('<signalReference id="[^"]*"', '<signalReference id="x"', "signal x, which does not"),
        ('(<width [^>]*) d="[^"]*"', r'\1 d="1e3"', "<width> reaches"),
        ('curvature="[^"]*"', 'curvature="1e5"', "<arc> turns by"),
        ("<junction ", '<junction type="direct" ', "cannot use a direct junction"),
        (' id="1" junction', ' id="High Street" junction', "the road id 'High Street'"),
        ("<width ", "<border ", "a <border> in place of a <width>"),
        ("<laneSection ", '<laneSection singleSide="true" ', "singleSide"),
    ],
)
def test_a_broken_map_is_refused_with_its_cause(tmp_path, pattern, replacement, cause):
    (path := tmp_path / "Broken.xodr").write_text(re.sub(pattern, replacement, TEXT, count=1))
    with pytest.raises(SimulatorError, match=re.escape(cause)):
        Town(path)


def test_a_map_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "Plain.xodr").write_text(TEXT)
    (tmp_path / "Windows.xodr").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    plain = Town(tmp_path / "Plain.xodr").spawn_points
    assert plain
    assert Town(tmp_path / "Windows.xodr").spawn_points == plain


def test_the_map_that_gets_spoiled_runs(tmp_path):
    (tmp_path / "Sound.xodr").write_text(TEXT)
    sim = Simulation(Towns([tmp_path]), "Sound")
    assert len(sim.scene.around(sim.world.town.spawn_points[0]).tags) > 100


@settings(max_examples=150)
@given(
    st.randoms(use_true_random=False),
    st.sampled_from([None, "", "x", "nan", "-1", "0", "7", "1e9", "999"]),
)
def test_a_map_with_one_fault_is_refused_or_it_runs(tmp_path_factory, rng, value):
    root = ElementTree.fromstring(TEXT)
    pairs = [(parent, child) for parent in root.iter() for child in parent]
    tag = rng.choice(sorted({child.tag for _, child in pairs}))
    parent, victim = rng.choice([pair for pair in pairs if pair[1].tag == tag])
    if value is None or not victim.attrib:
        parent.remove(victim)
    else:
        victim.set(rng.choice(sorted(victim.attrib)), value)
    ElementTree.ElementTree(root).write(path := tmp_path_factory.mktemp("maps") / "Spoiled.xodr")
    try:
        sim = Simulation(Towns([path.parent]), "Spoiled")
    except SimulatorError:
        return
    assert len(sim.scene.around(sim.world.town.spawn_points[0]).tags) > 100
