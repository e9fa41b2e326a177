"""The leaderboard's tracks, under both evaluators."""

import os

import pytest
from support import OFFICIAL_ROOTS, carla_pilot, drive

from pilot_eval.builtin import sensors

MAP_AGENT = """
import carla
from evaluation import THROTTLE

try:
    from leaderboard.autoagents.autonomous_agent import AutonomousAgent, Track
    MAP = Track.MAP
except ImportError:
    AutonomousAgent, MAP = object, "MAP"

def get_entry_point():
    return "Reader"

class Reader(AutonomousAgent):
    def __init__(self, *arguments):
        if AutonomousAgent is not object:
            super().__init__(*arguments)

    def set_global_plan(self, *plans):
        pass

    def setup(self, config):
        self.track, self.has_map = MAP, False

    def sensors(self):
        return [
            {"type": "sensor.opendrive_map", "id": "map", "reading_frequency": 1},
            {"type": "sensor.speedometer", "id": "speed", "reading_frequency": 20},
        ]

    def run_step(self, data, time_s):
        self.has_map |= "map" in data and "<OpenDRIVE" in data["map"][1]["opendrive"]
        assert self.has_map or time_s < 5
        return carla.VehicleControl(throttle=THROTTLE * self.has_map)

    def destroy(self):
        pass
"""


@pytest.mark.parametrize("evaluator", ["builtin", "leaderboard"])
def test_an_agent_drives_on_its_own_track_unless_another_is_named(tmp_path, short_route, evaluator):
    official = evaluator == "leaderboard"
    if official and not all(map(os.environ.get, OFFICIAL_ROOTS)):
        pytest.skip(f"needs {', '.join(OFFICIAL_ROOTS)}")
    (tmp_path / "reader.py").write_text(MAP_AGENT)
    (tmp_path / "evaluation.py").write_text("THROTTLE = 0.7")  # named as a package of ours is
    options = ("--agent", tmp_path / "reader.py", "--routes", short_route, "--evaluator", evaluator)
    (record,) = drive("eval", tmp_path / "own", *options, official=official)
    assert (record["track"], record["scores"]["score_route"]) == ("MAP", 100)
    done = carla_pilot(
        "eval", *options, "--track=SENSORS", "--out", tmp_path / "named", official=official
    )
    assert (done.returncode, "the agent declares MAP" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("kind", "count", "allowed", "refused"),
    [
        ("sensor.opendrive_map", 1, "MAP", "SENSORS"),
        ("sensor.camera.rgb", 5, "SENSORS", "MAP_QUALIFIER"),
    ],
)
def test_each_track_has_its_own_sensor_limits(kind, count, allowed, refused):
    specs = [{"type": kind, "id": number} for number in range(count)]
    assert len(sensors.validate(specs, allowed)) == count
    with pytest.raises(sensors.InvalidSensorsError, match=f"the {refused} track allows"):
        sensors.validate(specs, refused)
