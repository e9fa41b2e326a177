"""The package drives when it is installed as users install it, away from the checkout."""

import os
import subprocess
import sys

import pytest
from support import environment, records_in

from pilot_core.module_names import OUR_FOLDER


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments], check=True, timeout=600)


@pytest.mark.slow
@pytest.mark.skipif(not (OUR_FOLDER / ".git").exists(), reason="needs a git clone")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_last_commit_installs_and_drives(source, short_route, tmp_path):
    wanted, site = f"git+{OUR_FOLDER.as_uri()}", tmp_path / "site"
    if source == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path, wanted)
        (wanted,) = tmp_path.glob("*.whl")
    pip("install", "--no-deps", "--target", site, wanted)
    command = [
        sys.executable,
        site / "bin/carla-pilot",
        "eval",
        "--routes",
        short_route,
        "--out=run",
    ]
    variables = environment() | {"PYTHONPATH": os.fspath(site)}
    subprocess.run(command, cwd=tmp_path, env=variables, check=True, timeout=600)
    assert records_in(tmp_path / "run/results.json")[0]["scores"]["score_route"] == 100
    assert list(site.glob("planner/tracking/__pycache__/*.nbi"))  # so it was this copy that drove
