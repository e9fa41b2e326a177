"""`--slurm` on a real one-node Slurm, in namespaces of its own: `pytest -m slow`, as root."""

import os
import shlex
import shutil
import subprocess

import pytest
from support import environment, records_in

from data_collection.dataset.store import DatasetFolder
from pilot_core.route_files import Route, write_routes
from pilot_eval.runs.processes import module_command

CONFIGURATION = """ClusterName=test
SlurmctldHost=localhost
AuthType=auth/munge
AuthInfo=socket={0}/munge.socket
SlurmUser=root
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=small Nodes=localhost State=UP
"""
# Slurm looks addresses up in a way that ignores 127.0.0.1 until there is another.
START = """set -e
hostname localhost; ip link set lo up; ip address add 127.0.0.2/8 dev lo
mungekey --keyfile=munge.key
munged --force --key-file=munge.key --socket=$PWD/munge.socket --pid-file=munge.pid \
  --log-file=munge.log --seed-file=munge.seed
slurmctld; slurmd
"""


@pytest.mark.slow
@pytest.mark.skipif(
    os.geteuid() or not shutil.which("slurmctld"), reason="needs root and slurm-wlm"
)
def test_eval_and_collect_run_as_arrays(tmp_path):
    (tmp_path / "slurm.conf").write_text(CONFIGURATION.format(tmp_path))
    (tmp_path / "state").mkdir()
    write_routes(
        tmp_path / "r 1.xml",
        [Route(n, "TownPilot", [(215, -280, 0), (215, -295, 0)]) for n in "abc"],
    )
    options = (
        "--routes",
        "r 1.xml",
        "--agent=expert",
        "--slurm",
        "--slurm-tasks=2",
        "--slurm-option=partition=small",
    )
    commands = [("eval", "--out=run %j"), ("eval", "--out=run %j"), ("collect", "--out=data")]
    script = START + "\n".join(
        shlex.join(module_command("carla_pilot", *c, *options)) for c in commands
    )
    done = subprocess.run(
        [
            "unshare",
            "--net",
            "--uts",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
            "sh",
            "-c",
            script,
        ],
        cwd=tmp_path,
        env=environment() | {"SLURM_CONF": str(tmp_path / "slurm.conf")},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert (done.returncode, done.stdout.count("Submitted 2 tasks")) == (0, 2), (
        done.stdout + done.stderr
    )
    assert [r["scores"]["score_route"] for r in records_in(tmp_path / "run %j/results.json")] == [
        100
    ] * 3
    assert len(DatasetFolder.open(tmp_path / "data").usable_routes()) == 3
