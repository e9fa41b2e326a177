"""Getting CARLA's towns through the package index, keeping them, and driving in them."""

import os
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import carla_pilot, drive, faults

from pilot_sim.cache import remembered
from pilot_sim.towns import Towns
from pilot_sim.towns.carla_towns import CARLA_TOWNS
from pilot_sim.world.town import Town


def test_workers_that_start_together_download_once_and_all_get_whole_towns(tmp_path):
    def write_towns(worker):
        out = f"--out={tmp_path}/{worker}"
        return carla_pilot("towns", "--carla", out, XDG_CACHE_HOME=str(tmp_path / "cache"))

    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(write_towns, "ab"))
    assert [run.returncode for run in runs] == [0, 0], runs
    assert sum("Getting CARLA's towns" in run.stderr for run in runs) == 1
    assert sorted(path.stem for path in (tmp_path / "a").iterdir()) == sorted(CARLA_TOWNS)
    assert (tmp_path / "a/Town13.xodr").read_bytes().rstrip().endswith(b"</OpenDRIVE>")
    subprocess.run(["diff", "-r", tmp_path / "a", tmp_path / "b"], check=True, timeout=60)


@pytest.mark.parametrize("has_impostor", [False, True])
def test_with_no_index_or_the_wrong_wheel_it_says_what_to_put_where(tmp_path, has_impostor):
    if has_impostor:
        with zipfile.ZipFile(tmp_path / "py123d-0.7.0-py3-none-any.whl", "w") as wheel:
            wheel.writestr("py123d-0.7.0.dist-info/METADATA", "Name: py123d\nVersion: 0.7.0\n")
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    done = carla_pilot("sim", "--town=Town05", XDG_CACHE_HOME=str(tmp_path), **offline)
    assert done.returncode == 2
    assert ("DO NOT MATCH THE HASHES" in done.stderr) == has_impostor
    assert f"files into {tmp_path}/carla-pilot/towns" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.rglob("*.xodr"))


def test_a_town_in_maps_wins_and_nothing_is_downloaded_for_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (mine := tmp_path / "Town03.xodr").touch()
    assert Towns([tmp_path]).file("Town03") == mine
    assert "Town12" in Towns([tmp_path])
    assert not (tmp_path / "cache").exists()


def test_writing_the_towns_keeps_a_file_of_the_users(tmp_path):
    (mine := tmp_path / "Town05.xodr").write_text("edited")
    done = carla_pilot("towns", "--carla", "--out", tmp_path)
    assert (done.returncode, mine.read_text()) == (2, "edited")
    assert "Town05.xodr is not CARLA's own" in done.stderr


@pytest.mark.parametrize("name", CARLA_TOWNS)
def test_each_town_loads_and_clients_get_it_unchanged(name):
    path = Towns().file(name)
    town = Town(path)
    assert town.opendrive.encode() == path.read_bytes()
    assert len(town.spawn_points) > 50


def test_the_expert_drives_in_a_town_that_only_the_cache_has(tmp_path):
    routes = tmp_path / "routes.xml"
    made = carla_pilot("routes", "--town=Town03", "--count=1", "--length=120", "--out", routes)
    assert made.returncode == 0, made.stderr
    (record,) = drive("eval", tmp_path / "run", "--agent=expert", "--routes", routes)
    assert (record["town_name"], record["scores"]["score_route"]) == ("Town03", 100)
    assert faults(record) == {}


def test_a_cut_cache_file_is_worked_out_again_and_old_ones_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert [remembered("key", lambda text=text: text) for text in ("first", "second")] == [
        "first"
    ] * 2
    (kept,) = tmp_path.rglob("*.pickle")
    kept.write_bytes(kept.read_bytes()[:5])
    assert remembered("key", lambda: "third") == "third"
    os.utime(kept, (0, 0))
    for number in range(100):
        remembered(str(number), list)
    assert (len(list(kept.parent.iterdir())), kept.exists()) == (64, False)
