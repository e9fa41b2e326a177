"""The example that imitates the expert from state."""

import runpy
from types import SimpleNamespace

import numpy as np
import torch
from support import EXAMPLES


def test_the_small_planner_fits_its_labels_and_drives_off(tmp_path):
    example = SimpleNamespace(**runpy.run_path(str(EXAMPLES / "imitation.py")))
    example.label(400, tmp_path / "labels.npz")
    data = {name: torch.from_numpy(rows) for name, rows in np.load(tmp_path / "labels.npz").items()}
    torch.manual_seed(0)
    before = example.errors(example.SmallPlanner(data), data)
    planner = example.trained(data, 40)
    after = example.errors(planner, data)
    assert after["states_pulling_away"] > 0
    assert after["error_m"] < before["error_m"] / 3
    assert example.driven(planner, 2)["driving_score"] > 0
