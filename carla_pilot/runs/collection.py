"""Joins a run to a dataset: each route's recording is given its result, and moved in."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from carla_pilot.runs.driving import Driver, drive, kept_weights, save_agent_settings, sha256
from carla_pilot.runs.request import Request
from data_collection.dataset.records import FRAME_STEP_S, Manifest
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder, DriverKind
from data_collection.expert_agent import ExpertSettings
from data_collection.recorder import Recording
from pilot_core.errors import InputError
from pilot_core.frames import arc_lengths_m
from pilot_eval.runs.attempt import Outcome
from pilot_eval.runs.job import Job, Run
from pilot_eval.scoring.results import NOT_DRIVEN, has_failure

USUAL_SPEED_MPS = 4.0  # with the stops
BYTES_PER_PIXEL = {"rgb": 0.3, "depth": 0.2, "semantics": 0.03, "flow": 1.5}
LIDAR_BYTES = 50_000
RECORD_BYTES = 8_000
FULL_BELOW_BYTES = 20 * 2**20


@dataclass(frozen=True)
class Collection:
    run: Run
    manifest: Manifest
    top_speed_mps: float
    disturb: bool
    driver_weights: Path | None

    def collect(self, request: Request) -> None:
        waiting = [job for job in self.run.jobs() if not job.outcome_file.exists()]
        print(
            f"Drives to collect: {len(waiting)}, in about {self._bytes_for(waiting) / 1e9:.2f} GB. "
            f"The disk has {self._free_bytes() / 1e9:.2f} GB free.",
            flush=True,
        )
        drive(self.run, request, Driver(self._description, self._agent_config, self._keep))

    @cached_property
    def _description(self) -> dict[str, object]:
        weights = self.driver_weights
        return {
            "agent": "learned" if weights else "expert",
            "weights_sha256": sha256(weights) if weights else None,
            "disturb": self.disturb,
            "top_speed_mps": self.top_speed_mps,
            **self.manifest.model_dump(mode="json"),
        }

    def _bytes_for(self, jobs: list[Job]) -> float:
        rig = self.manifest.rig
        per_pixel = sum(BYTES_PER_PIXEL[kind] for kind in ("rgb", *self.manifest.labels))
        per_pixel = (
            per_pixel * len(rig.cameras) + BYTES_PER_PIXEL["rgb"] * rig.records_shifted_camera
        )
        frame_bytes = per_pixel * rig.image_width_px * rig.image_height_px + RECORD_BYTES
        frame_bytes += LIDAR_BYTES if rig.lidar else 0
        length_m = sum(arc_lengths_m(np.array(job.route.keypoints_m))[-1] for job in jobs)
        return float(frame_bytes * length_m / USUAL_SPEED_MPS / FRAME_STEP_S)

    def _free_bytes(self) -> int:
        return shutil.disk_usage(
            next(p for p in (self.run.out, *self.run.out.parents) if p.exists())
        ).free

    def _agent_config(self, job: Job) -> str:
        seed, weights = job.own_seed, self.driver_weights
        digest = str(self._description["weights_sha256"])
        recording = Recording(
            folder=job.folder / "recording",
            manifest=self.manifest,
            seed=seed,
            with_lanes=not DatasetFolder(self.run.out, self.manifest)
            .lanes_file(job.route.town)
            .exists(),
            driver_weights=weights and kept_weights(job, weights, digest),
        )
        settings = ExpertSettings(
            recording=recording,
            disturbance_seed=seed if self.disturb else None,
            top_speed_mps=self.top_speed_mps,
        )
        return save_agent_settings(job, settings)

    def _keep(self, job: Job, outcome: Outcome) -> bool:
        recording = RouteFolder(job.folder / "recording", self.manifest.rig)
        if has_failure(outcome.record, *NOT_DRIVEN) or not recording.is_closed:
            is_full = self._free_bytes() < FULL_BELOW_BYTES
            shutil.rmtree(recording.path, ignore_errors=True)
            if is_full:
                raise InputError(
                    f"The disk of {self.run.out} is full. Make room, and run this again."
                )
            return False
        # Shards of one run never share a name, and unlike runs that are merged do not either.
        run = self.run
        origin = (sha256(run.routes_file), job.route.id, job.seed, run.evaluator, str(run.server))
        tag = hashlib.sha256(json.dumps([origin, self._description]).encode()).hexdigest()[:8]
        name = f"{tag}_route{job.route.id}_rep{job.repetition}"
        driver: DriverKind = (
            "learned" if self.driver_weights else "disturbed" if self.disturb else "expert"
        )
        DatasetFolder.create(run.out, self.manifest).adopt(
            recording, driver, job.route.town, name, outcome.record
        )
        return True
