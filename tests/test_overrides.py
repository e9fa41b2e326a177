"""`--set key=value`."""

import pytest

from agent.settings import DrivingSettings
from carla_pilot.lookup import read_preset
from pilot_core.errors import InputError
from pilot_core.overrides import overridden, parse_changes
from pilot_core.settings import read_settings


def changed(*texts):
    return overridden(read_preset("small"), parse_changes(texts))


def test_any_depth_any_type_and_a_lists_item():
    preset = changed(
        "driving.augment=false",
        "policy.planner.mode_speeds_mps=[0, 5]",
        "policy.rig.cameras.1.pitch_deg=-5",
        "policy.rig.lidar=null",
        "policy.model.rate=1e-3",
        "policy.model.name=a=b",
    )
    policy = preset.policy
    assert (preset.driving.augment, policy.planner.mode_speeds_mps) == (False, (0, 5))
    assert ([c.pitch_deg for c in policy.rig.cameras], policy.rig.lidar) == ([0, -5, 0], None)
    assert policy.model == {"rate": 0.001, "name": "a=b"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("driving.epochs", "takes KEY=VALUE"),
        ("driving.epochs=[", "has no valid value"),
        ("driving.epochs=0", r"driving\.epochs: Input should be greater than 0"),
        ("driving.learning_rate=.nan", "finite"),
        ("driving.epoch=3", r"Did you mean driving\.epochs\?"),
        ("lr=3", "This command has policy, perception, driving"),
        ("driving.epochs.more=3", r"driving\.epochs has no settings inside it"),
        ("policy.rig.cameras.3.x_m=0", r"policy\.rig\.cameras has 0, 1, 2"),
        ("policy.planner.heads=3", "multiple of four times heads"),
    ],
)
def test_a_slip_is_named(text, message):
    with pytest.raises(InputError, match=message):
        changed(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("control: {}\ncosts: {}\ncontrol: {}", "line 3 repeats the key control"),
        ("costs: " + "[" * 5000, "nested too deeply"),
    ],
    ids=["repeated key", "deep"],
)
def test_faulty_yaml_gets_one_message(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "s.yaml", DrivingSettings)
    with pytest.raises(InputError, match=message):
        parse_changes(f"key={text}")
