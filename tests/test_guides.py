"""Runs each guide's code, in order, as a reader would."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from support import EXAMPLES, environment, faults, records_in

GUIDES = Path(__file__).parents[1] / "docs/guides"
# A block with a title is a file to save, or says why it is not run here.
BLOCK = re.compile(r'^```(bash|python)(?: title="(.*?)")?\n(.*?)^```', re.M | re.S)


def follow(guide, folder):
    """Returns all that it printed."""
    (folder / "examples").symlink_to(EXAMPLES)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = ""
    for language, title, code in BLOCK.findall((GUIDES / guide).read_text()):
        if title.endswith(".py"):
            (folder / title).write_text(code)
        elif not title:
            command = ["bash", "-ec", code] if language == "bash" else [sys.executable, "-c", code]
            variables = environment() | {"PATH": path}
            done = subprocess.run(
                command, cwd=folder, env=variables, capture_output=True, text=True, timeout=600
            )
            assert done.returncode == 0, code + done.stdout + done.stderr
            printed += done.stdout
    return printed


def test_benchmark_your_agent(tmp_path):
    printed = follow("benchmark-your-agent.md", tmp_path)
    (record,) = records_in(tmp_path / "runs/mine/results.json")
    scores = record["scores"]
    assert 0 < scores["score_composed"] < 60
    assert f"{scores['score_composed']} {scores['score_route']} " in printed


def test_train_your_own_network(tmp_path):
    try:
        hf_hub_download("microsoft/resnet-18", "config.json")
    except OSError as error:
        pytest.skip(f"needs the Hugging Face hub: {error}")
    printed = follow("train-your-own-network.md", tmp_path)
    assert "torch.Size([128, 256, 3])" in printed
    assert "These safety gates are off" in printed
    first, last = map(json.loads, (tmp_path / "runs/own/metrics.jsonl").read_text().splitlines())
    assert last["training_loss"] < first["training_loss"]
    (results,) = tmp_path.glob("runs/*/results.json")
    assert records_in(results)[0]["scores"]["score_route"] > 5


def test_find_out_why_a_drive_failed(tmp_path):
    printed = follow("find-out-why-a-drive-failed.md", tmp_path)
    assert faults(records_in(tmp_path / "runs/blind/results.json")[0])
    assert "Its front hit the rear of a car" in (tmp_path / "runs/blind/report.html").read_text()
    assert "Wrote clip.mp4, from 2.0 s to 10.0 s" in printed
    assert len(re.findall(r"s at [\d.]+ m/s: mode \d", printed)) > 2
    assert "The mean change is" in printed
