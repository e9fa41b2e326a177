"""Scenery that is built ahead and kept in the cache."""

import itertools
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pilot_sim import cache
from pilot_sim.scene import built_town
from pilot_sim.scene.scene import Scene
from pilot_sim.towns import DEFAULT_TOWN, Towns
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.town import Town
from pilot_sim.world.world import World

PLACES = Pose3d(215, -200), Pose3d(-900, 0)  # on a road, and out of sight of any


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "carla-pilot" / "scenery"


def scene_of(seed, is_built_ahead):
    scene = Scene(World(Town(Towns().file(DEFAULT_TOWN)), seed, itertools.count(1)))
    if is_built_ahead:
        scene.build_ahead()
    return scene


def look_alike(first, second):
    columns = (zip(first.around(at), second.around(at), strict=True) for at in PLACES)
    return all(np.array_equal(a, b) for a, b in itertools.chain.from_iterable(columns))


def test_it_looks_the_same_and_builds_nothing_on_a_road(folder):
    assert look_alike(scene_of(1, True), scene_of(1, False))
    assert not look_alike(scene_of(2, True), scene_of(1, True))
    assert len(list(folder.iterdir())) == 2
    scene = scene_of(1, True)
    scene.around(PLACES[0])
    assert scene._world.town.lanes_of.cache_info().misses == 0


def test_a_cut_file_is_not_used_and_old_ones_are_removed(folder, monkeypatch):
    scene_of(1, True)
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes()[: -5000 * built_town.TRIANGLE.itemsize])
    assert look_alike(scene_of(1, True), scene_of(1, False))
    assert not path.exists()
    monkeypatch.setattr(built_town, "MOST_CACHED_BYTES", 1)
    for seed in (2, 1):
        scene_of(seed, True)
    assert list(folder.iterdir()) == [path]


def test_of_those_that_start_together_only_one_builds(folder):
    mesh, built = scene_of(1, False).around(PLACES[0]), []

    def build(tile):
        built.append(tile)
        time.sleep(0.3)
        return mesh

    with ThreadPoolExecutor(4) as pool:
        read = pool.map(lambda _: built_town.built_town("k", [(0, 0)], build)((0, 0)), range(4))
        assert all(np.array_equal(each.triangles_m, mesh.triangles_m) for each in read)
    assert built == [(0, 0)]
    assert [path.name for path in folder.iterdir()] == ["k.triangles"]


def test_a_change_to_its_code_builds_it_again(folder, tmp_path, monkeypatch):
    for package in ("pilot_sim", "pilot_core"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(cache.SOURCE_ROOT / package, tmp_path / package, ignore=skipped)
    monkeypatch.setattr(cache, "SOURCE_ROOT", tmp_path)
    keys = []
    monkeypatch.setattr(
        "pilot_sim.scene.scene.built_town", lambda key, _, build: keys.append(key) or build
    )
    scene = scene_of(1, True)
    for name in (
        "pilot_sim/scene/roads.py",
        "pilot_sim/world/scenery.py",
        "pilot_core/prop_sizes.py",
    ):
        (tmp_path / name).write_text("")
        scene.build_ahead()
    assert len(set(keys)) == 4
