"""Hands a run's shards to Slurm, as one array of the same request, and follows them."""

import hashlib
import os
import shutil
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from carla_pilot.console import console
from carla_pilot.runs.progress import RunProgress
from carla_pilot.runs.request import Request
from pilot_core.errors import InputError, first_fault
from pilot_eval.runs.job import Run
from pilot_eval.runs.processes import module_command
from pilot_eval.runs.supervisor import Ledger
from pilot_sim.cache import cache_folder

RESULTS_POLL_S = 1.0
QUEUE_POLL_S = 15.0  # each question loads the cluster's controller
COMMAND_TIMEOUT_S = 120
TIME_LIMIT_MINUTES = 480  # a task that runs out loses only the routes that it was driving
CORES_PER_WORKER = 2
# What carla_garage and SimLingo ask for.
CORES_PER_CARLA = 8
GIGABYTES_PER_CARLA = 40


def drive_on_slurm(run: Run, request: Request, ledger: Ledger, progress: RunProgress) -> None:
    waiting = [job for job in run.jobs() if job.index not in progress.outcomes]
    count = min(request.slurm_tasks, len(run.routes))
    shards = sorted({job.index // run.repetitions % count for job in waiting})
    if not shards:
        return
    options = request.as_options(without=("out", "shard", "slurm"))
    command = module_command("carla_pilot", request.command, *options, f"--out={run.out}")
    array_id = _submit(run, request, [[*command, f"--shard={n}/{count}"] for n in shards])
    console.print(
        f"Submitted {len(shards)} tasks as job {array_id}, with logs in {run.out / 'slurm'}. They "
        f"go on if you stop this command; `scancel {array_id}` ends them."
    )
    is_queued, asked_at_s = True, time.monotonic()
    while is_queued and not all(map(ledger.is_done, waiting)):
        time.sleep(RESULTS_POLL_S)
        if time.monotonic() - asked_at_s > QUEUE_POLL_S:
            is_queued, asked_at_s = _is_queued(array_id), time.monotonic()
        ledger.refresh()
        for job in waiting:
            has_ended = ledger.is_done(job) or (not is_queued and job.index in ledger.outcomes)
            if has_ended and job.index not in progress.outcomes:
                progress.finish(job, ledger.outcomes[job.index])
    ledger.publish()


def _submit(run: Run, request: Request, commands: list[list[str]]) -> str:
    if not find_spec("submitit"):
        raise InputError("--slurm needs the `slurm` extra, as in: pip install '.[slurm]'")
    if not (shutil.which("sbatch") and shutil.which("srun")):
        raise InputError("--slurm needs sbatch and srun. Run this on the cluster's login node.")
    import submitit

    try:
        executor = submitit.SlurmExecutor(_plainly_named(run.out / "slurm"))
        executor.update_parameters(
            job_name="carla-pilot",
            stderr_to_stdout=True,
            additional_parameters=_options(run, request),
        )
        jobs = executor.submit_array([submitit.helpers.CommandFunction(c) for c in commands])
    except submitit.core.utils.FailedJobError as error:
        raise InputError(f"Slurm refused the job: {first_fault(error)}") from error
    return str(jobs[0].job_id).partition("_")[0]


def _options(run: Run, request: Request) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for option in request.slurm_option:
        name, has_value, value = option.lstrip("-").partition("=")
        given[name.replace("_", "-")] = value if has_value else True
    cores = CORES_PER_CARLA if run.server == "carla" else CORES_PER_WORKER
    usual: dict[str, Any] = {"time": TIME_LIMIT_MINUTES, "cpus-per-task": cores * run.workers}
    if run.server == "carla":
        usual["gres"] = "gpu:1"
        if not any(name.startswith("mem-per-") for name in given):  # sbatch refuses both
            usual["mem"] = f"{GIGABYTES_PER_CARLA * run.workers}G"
    return usual | given


def _plainly_named(folder: Path) -> Path:
    """Slurm and submitit both read `%j` and the like in a path, and submitit has no escape."""
    if str(folder).isprintable() and not {"%", "\\"} & set(str(folder)):
        return folder
    folder.mkdir(exist_ok=True)
    link = cache_folder("slurm") / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(folder)
    return link


def _is_queued(array_id: str) -> bool:
    """submitit would ask the accounting database, which not every cluster has."""
    command = ["squeue", "--noheader", f"--jobs={array_id}"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=COMMAND_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        return True
    return "Invalid job id" not in done.stderr if done.returncode else bool(done.stdout.strip())
