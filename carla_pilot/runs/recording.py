"""Joins a run to a dataset: each route's recording is given its result, and moved in."""

import hashlib
import json
import math
import shutil
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, get_args

import numpy as np

from agent.settings import DrivingSettings
from carla_pilot.choices import Label
from carla_pilot.lookup import read_preset, read_rig
from carla_pilot.runs.driving import Driver, drive, our_agents_files, save_agent_settings
from carla_pilot.runs.request import Request
from carla_pilot.runs.results import RunResults
from data_collection.dataset.doubts import DriverKind
from data_collection.dataset.records import FRAME_STEP_S, LabelKind, Manifest
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import DatasetFolder
from data_collection.expert_agent import ExpertDriving, ExpertSettings
from data_collection.recorder import Recording
from pilot_core.errors import InputError
from pilot_core.files import sha256
from pilot_core.frames import arc_lengths_m
from pilot_eval.runs.attempt import Outcome
from pilot_eval.runs.job import Job, Run
from pilot_eval.scoring.results import NOT_DRIVEN, has_failure
from policy.rig import Rig

if TYPE_CHECKING:
    from carla_pilot.runs.learner import Learner

# For the estimate of the space that a collection takes.
USUAL_SPEED_MPS = 4.0  # with the stops
BYTES_PER_PIXEL = {"rgb": 0.3, "depth": 0.2, "semantics": 0.03, "flow": 1.5}
LIDAR_BYTES = 50_000
RECORD_BYTES = 8_000


class CollectionSettings(ExpertDriving):
    """`--set` changes these."""

    rig: Rig


def default_settings(preset: str, rig: str | None) -> CollectionSettings:
    if rig:
        return CollectionSettings(rig=read_rig(rig))
    # The expert cruises no faster than the policy that learns from it can.
    policy = read_preset(preset).policy
    return CollectionSettings(rig=policy.rig, top_speed_mps=max(policy.planner.mode_speeds_mps))


def manifest_of(rig: Rig, labels: list[Label], source: str) -> Manifest:
    if not rig.cameras:
        raise InputError(f"{source} has no camera, so there is nothing to record.")
    return Manifest(rig=rig, labels=tuple(k for k in get_args(LabelKind) if Label(k) in labels))


@dataclass(frozen=True)
class Collection:
    """What is recorded, and who drives."""

    manifest: Manifest
    settings: CollectionSettings
    disturb: bool
    learner: "Learner | None"  # it drives, and the expert only labels
    learners_settings: DrivingSettings

    @cached_property
    def description(self) -> dict[str, object]:
        settings = self.settings.model_dump(mode="json", exclude={"rig"})
        if self.learner:
            settings |= self.learners_settings.model_dump(mode="json")
        return {
            "agent": "learned" if self.learner else "expert",
            **(self.learner.description() if self.learner else {}),
            "disturb": self.disturb,
            "settings": settings,
            **self.manifest.model_dump(mode="json"),
        }

    @property
    def driver(self) -> DriverKind:
        return "learned" if self.learner else "disturbed" if self.disturb else "expert"


@dataclass(frozen=True)
class DrivenCollection(Collection):
    """Through a server and an evaluator."""

    run: Run

    def collect(self, request: Request) -> RunResults:
        waiting = [
            job for job in self.run.jobs() if not job.outcome_file.exists() or self._is_lost(job)
        ]
        print(
            f"Drives to collect: {len(waiting)}, in about {self._bytes_for(waiting) / 1e9:.2f} GB. "
            f"The disk has {self._free_bytes() / 1e9:.2f} GB free.",
            flush=True,
        )
        files = our_agents_files(self.learner.model_path if self.learner else None)
        driver = Driver(self.description, self._agent_config, *files, self._keep, self._is_lost)
        return drive(self.run, request, driver)

    def _bytes_for(self, jobs: list[Job]) -> float:
        rig = self.manifest.rig
        per_pixel = sum(BYTES_PER_PIXEL[kind] for kind in ("rgb", *self.manifest.labels))
        pixels = [math.prod(rig.size_px(camera)) for camera in rig.cameras]
        frame_bytes = per_pixel * sum(pixels) + RECORD_BYTES
        frame_bytes += BYTES_PER_PIXEL["rgb"] * pixels[0] if rig.records_shifted_camera else 0
        frame_bytes += LIDAR_BYTES if rig.lidar else 0
        length_m = sum(arc_lengths_m(np.array(job.route.keypoints_m))[-1] for job in jobs)
        return float(frame_bytes * length_m / USUAL_SPEED_MPS / FRAME_STEP_S)

    def _free_bytes(self) -> int:
        return shutil.disk_usage(
            next(p for p in (self.run.out, *self.run.out.parents) if p.exists())
        ).free

    def _agent_config(self, job: Job) -> str:
        seed, learner = job.own_seed, self.learner
        recording = Recording(
            folder=job.folder / "recording",
            manifest=self.manifest,
            seed=seed,
            with_lanes=not DatasetFolder(self.run.out, self.manifest)
            .lanes_file(job.route.town)
            .exists(),
            learner=learner.settings_for(self.run.out, self.learners_settings) if learner else None,
        )
        settings = ExpertSettings(
            recording=recording,
            disturbance_seed=seed if self.disturb else None,
            top_speed_mps=self.settings.top_speed_mps,
            control=self.settings.control,
        )
        return save_agent_settings(job, settings)

    def _keep(self, job: Job, outcome: Outcome) -> bool:
        recording = RouteFolder(job.folder / "recording", self.manifest.rig)
        if has_failure(outcome.record, *NOT_DRIVEN) or not recording.is_closed:
            shutil.rmtree(recording.path, ignore_errors=True)
            return False
        dataset = DatasetFolder.create(self.run.out, self.manifest)
        dataset.adopt(recording, self.driver, job.route.town, self._name(job), outcome.record)
        return True

    def _is_lost(self, job: Job) -> bool:
        """Whether the route's folder is not in the dataset, as when the user has deleted it."""
        dataset = DatasetFolder(self.run.out, self.manifest)
        return not dataset.route_path(self.driver, job.route.town, self._name(job)).exists()

    @cached_property
    def _routes_sha256(self) -> str:
        return sha256(self.run.routes_file)

    def _name(self, job: Job) -> str:
        """Shards of one run never share a name, and unlike runs that are merged do not either."""
        run = self.run
        origin = (self._routes_sha256, job.route.id, job.seed, run.evaluator, str(run.server))
        tag = hashlib.sha256(json.dumps([origin, self.description]).encode()).hexdigest()[:8]
        return f"{tag}_route{job.route.id}_rep{job.repetition}"
