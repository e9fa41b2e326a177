"""`replay` with another driver at the wheel."""

import av
import pytest
from support import RECKLESS, carla_pilot

import carla_pilot as cp
from carla_pilot.runs.recorded import RecordedDrive
from data_collection.episodes.grounds import town_data
from data_collection.episodes.playback import grounds_for
from data_collection.episodes.rerun import Rerun
from data_collection.episodes.stepping import Equipment
from data_collection.episodes.wheel import drive_to_the_end
from pilot_core.route_files import Route, Scenario, write_routes
from pilot_sim.towns import DEFAULT_TOWN, Towns
from planner.control import Control

pytestmark = pytest.mark.usefixtures("as_a_new_user")


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    """A run in which the ego drives into roadworks, and when it does."""
    folder = tmp_path_factory.mktemp("crash")
    works = Scenario(
        "ConstructionObstacleTwoWays", (215, -280, 0), -90, {"distance": {"value": "45"}}
    )
    route = Route("7", DEFAULT_TOWN, [(215, -275, 0), (215, -355, 0)], scenarios=[works])
    write_routes(folder / "routes.xml", [route])
    options = ("--routes", folder / "routes.xml", "--agent", RECKLESS, "--max-game-time=14")
    done = carla_pilot("eval", *options, "--out", folder / "run")
    assert done.returncode == 0, done.stderr
    return folder / "run", RecordedDrive.of_run(folder / "run", None).marks[0].time_s


def test_the_expert_avoids_the_crash_if_it_gets_the_wheel_in_time(crash, tmp_path):
    run, crash_s = crash
    early = cp.replay(run, agent="expert", from_=crash_s - 3, seconds=4, out=tmp_path / "a.mp4")
    late = cp.replay(run, agent="expert", from_=crash_s - 0.3, seconds=2, out=tmp_path / "b.mp4")
    assert (early.events, "no collision or infraction" in early.outcome) == ([], True)
    assert "collided" in late.events[0]
    assert float(late.events[0].split()[0]) == pytest.approx(crash_s, abs=0.25)
    with av.open(early.out) as clip:
        assert sum(1 for _ in clip.decode(video=0)) == 40


def test_the_shipped_policy_takes_the_wheel_by_the_command(crash, tmp_path):
    run, crash_s = crash
    options = (f"--from={crash_s - 3}", "--seconds=4", "--agent=learned")
    done = carla_pilot("replay", run, *options, "--out", tmp_path / "clip.mp4")
    assert "in 4.0 s, with no collision or infraction. The recorded one went" in done.stdout, (
        done.stderr
    )


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"agent": "mine.py"}, "agent: Input should be 'learned', 'blind' or 'expert'"),
        ({"agent": "expert", "weights": "w.safetensors"}, "only for --agent learned or blind"),
        ({"weights": "nowhere.safetensors"}, "nowhere.safetensors"),
    ],
)
def test_a_driver_that_cannot_take_over_is_refused(crash, tmp_path, keywords, message):
    with pytest.raises(cp.InputError, match=message):
        cp.replay(crash[0], out=tmp_path / "clip.mp4", **keywords)
    assert not list(tmp_path.iterdir())


def test_a_driver_that_leaves_the_route_is_stopped_there(crash):
    drive = RecordedDrive.of_run(crash[0], None)
    grounds = grounds_for(drive.log, town_data(Towns().file(DEFAULT_TOWN)))
    rerun = Rerun(grounds, drive.witnessed, Equipment(), wheel_from_s=2.5)
    while rerun.time_s < 3:
        rerun.step(Control)
    rerun.car.body.pose.x += 40
    drive_to_the_end(rerun, lambda: Control)
    assert ([key for _, (key, _) in rerun.infractions], rerun.time_s < 3.5) == (["route_dev"], True)
