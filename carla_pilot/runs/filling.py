"""Fills a dataset from episodes, posed frames or logs. None of them needs a server."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from carla_pilot.console import console
from carla_pilot.runs.driving import RUNNING_CODE, our_agents_files
from data_collection.dataset.records import Manifest
from data_collection.dataset.route_folder import RouteFolder
from data_collection.dataset.store import LANES_FILE, DatasetFolder
from data_collection.episodes.making import Maker
from pilot_core.errors import REFUSED_EXIT_CODE, InputError
from pilot_core.progress import counted
from pilot_eval.runs.code import Code, our_files
from pilot_eval.runs.processes import ONE_THREAD, child, module_command, read_log
from pilot_eval.runs.run_folder import claim_folder

UNFINISHED_FOLDER = ".recording"
WORKERS_POLL_S = 0.5


@dataclass(frozen=True)
class Filling:
    """Routes are numbered, and each depends on its number alone. So any process can make any."""

    out: Path
    manifest: Manifest
    settings: Mapping[str, object]  # all that decides a route, but for its number and the code
    count: int
    title: str
    last_is_cut_to: int = 0  # frames, if it is shorter than in a longer run
    model: Path | None = None  # a user's, whose code is part of the run

    def fill(
        self,
        maker: Maker,
        shard: tuple[int, int],
        workers: int,
        command: Callable[[str], list[str]],
        prepare: Callable[[], object] = lambda: None,
    ) -> None:
        """`command` gives the arguments with which one worker makes a shard.

        `prepare` is called once the folder is known to be this run's.
        """
        (first, shards), code = shard, self._code
        with claim_folder(self.out, self.description, code, self._has_routes, [first]):
            DatasetFolder.create(self.out, self.manifest)
            prepare()
            numbers = range(first, self.count, shards)
            waiting = sorted(set(numbers) - self.routes().keys())
            if len(waiting) < len(numbers):
                console.print(
                    f"Resuming, with {len(numbers) - len(waiting)} of {len(numbers)} done."
                )
            if min(workers, len(waiting)) <= 1:
                for number in counted(waiting, self.title, len(waiting)):
                    self._make(maker, number)
                return
        parts = [f"{n}/{shards * workers}" for n in numbers[:workers]]
        self._await([module_command("carla_pilot", *command(part)) for part in parts], set(waiting))

    @cached_property
    def description(self) -> dict[str, object]:
        return {
            "carla_pilot": version("carla-pilot"),
            "server": "embedded",
            **self.settings,
            **self.manifest.model_dump(mode="json"),
            "count": self.count,
            "last_is_cut_to": self.last_is_cut_to,
            "code_sha256": self._code.sha256,
        }

    def routes(self) -> dict[int, RouteFolder]:
        """Those that are done, by number."""
        found = DatasetFolder(self.out, self.manifest).all_routes()
        parts = ((route, route.path.name.rpartition(f"_{self._tag}_")[2]) for route in found)
        return {int(number): route for route, number in parts if number.isdecimal()}

    @cached_property
    def _code(self) -> Code:
        files, root = our_agents_files(self.model)
        return Code(our_files(*RUNNING_CODE, "pilot_sim") | files, root)

    @cached_property
    def _tag(self) -> str:
        """Unlike runs that are merged share no name. A longer run shares a shorter one's."""
        what = [self.settings, self.manifest.model_dump(mode="json")]
        return hashlib.sha256(json.dumps(what, sort_keys=True).encode()).hexdigest()[:8]

    def _has_routes(self) -> bool:
        return bool(self.routes())

    def _make(self, maker: Maker, number: int) -> None:
        dataset = DatasetFolder(self.out, self.manifest)
        unfinished = self.out / UNFINISHED_FOLDER / str(number)
        shutil.rmtree(unfinished, ignore_errors=True)  # left by a run that was killed
        recording = RouteFolder(unfinished / "recording", self.manifest.rig)
        data, record = maker.make(number, recording)
        if not dataset.lanes_file(data.town.name).exists():
            np.save(recording.path / LANES_FILE, data.lanes)
        is_cut = self.last_is_cut_to and number == self.count - 1
        name = f"first{self.last_is_cut_to}_" * bool(is_cut) + f"{self._tag}_{number:06}"
        dataset.adopt(recording, maker.driver, data.town.name, name, record | {"index": number})
        unfinished.rmdir()

    def _await(self, commands: list[list[str]], waiting: set[int]) -> None:
        """New processes, since a fork could not use a GPU that the caller has used."""
        with TemporaryDirectory() as folder, ExitStack() as stack:
            logs = [Path(folder, str(number)) for number in range(len(commands))]
            running = {
                stack.enter_context(child(command, log, os.environ | ONE_THREAD)): log
                for command, log in zip(commands, logs, strict=True)
            }

            def check_workers() -> bool:
                for process in [process for process in running if process.poll() is not None]:
                    said = read_log(running.pop(process))
                    if process.returncode == REFUSED_EXIT_CODE:
                        raise InputError(said.rpartition("Error: ")[2].strip())
                    if process.returncode:
                        raise RuntimeError(f"A worker failed. Run this again to resume.\n{said}")
                return bool(running)

            done = 0
            for needed in counted(range(1, len(waiting) + 1), self.title, len(waiting)):
                while done < needed and check_workers():
                    time.sleep(WORKERS_POLL_S)
                    done = len(waiting & self.routes().keys())
            while check_workers():
                time.sleep(WORKERS_POLL_S / 10)
