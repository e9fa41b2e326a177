"""Turns the options that `eval` and `collect` share into a run that has been checked."""

import re
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from pydantic import Field, NonNegativeInt, PositiveInt

from carla_pilot.choices import MOST_REPETITIONS, Benchmark, Evaluator, Track
from carla_pilot.keywords import Keywords, NameOrPath, Seed, SetChanges, Several
from carla_pilot.lookup import map_folders
from carla_pilot.runs.preflight import check_run
from leaderboard_configs import SMOKE_ROUTES
from pilot_core.errors import InputError
from pilot_core.route_files import read_routes
from pilot_eval import diagnosis
from pilot_eval.official import benchmarks, checkout
from pilot_eval.official.host import Host, find_host
from pilot_eval.official.rule_changes import rule_changes
from pilot_eval.runs.gpus import choose_gpus
from pilot_eval.runs.job import Address, Run
from pilot_eval.scoring.rules import Rules


class Request(Keywords):
    command: ClassVar[str]  # the one that has these keywords as its options

    benchmark: Benchmark | None
    routes: Path | None
    routes_subset: str
    repetitions: int = Field(ge=1, le=MOST_REPETITIONS)
    agent: NameOrPath
    weights: Path | None
    model: NameOrPath | None
    set: SetChanges
    evaluator: Evaluator | None
    server: str
    maps: Several[Path]
    gpu: Several[NonNegativeInt]
    graphics_adapter: Several[NonNegativeInt]
    out: Path | None
    seed: Seed
    workers: PositiveInt
    shard: str
    timeout: float = Field(ge=1, allow_inf_nan=False)
    max_game_time: float | None = Field(gt=0, allow_inf_nan=False)
    video: bool
    slurm: bool
    slurm_tasks: PositiveInt
    slurm_option: Several[str]
    # Only `eval` has these.
    track: Track | None = None
    agent_python: Path | None = None
    evaluator_file: Path | None = None
    work_dir: Path | None = None

    def checked_run(self, agent_file: Path, refuses_held_out: bool = False) -> Run:
        if self.slurm and self.shard != "0/1":
            raise InputError("--slurm makes the shards itself. Drop --shard.")
        for option in self.slurm_option:  # each becomes one line of a shell script
            if not re.fullmatch(r"-*[a-z][\w-]*(=.*)?", option) or not option.isprintable():
                raise InputError(f"--slurm-option takes NAME=VALUE on one line, not {option!r}.")
        if self.max_game_time and self.benchmark:
            raise InputError(
                f"--max-game-time would change the rules of {self.benchmark.value}. Drop it, or "
                "give --routes in place of --benchmark."
            )
        host = find_host(self.agent_python, self.work_dir)
        asked = implied_evaluator(self.evaluator, self.agent_python, self.evaluator_file)
        judge = choose_judge(self.benchmark, asked, host, self.evaluator_file)
        is_public = self.benchmark not in (None, Benchmark.smoke)
        name = self.benchmark.value if self.benchmark else ""
        path = self.routes or (benchmarks.routes_file(name) if is_public else SMOKE_ROUTES)
        routes, server = read_routes(path, self.routes_subset), parse_server(self.server)
        if self.slurm and isinstance(server, Address):
            raise InputError("Slurm's tasks cannot share one running server. Use --server carla.")
        if is_public:
            benchmarks.check_routes(name, path, routes)
        launches_carla = server == "carla" and not self.slurm  # a login node may have no GPU
        run = Run(
            routes_file=path.resolve(),
            routes=routes,
            repetitions=self.repetitions,
            shard=parse_shard(self.shard, len(routes)),
            agent_file=agent_file.resolve(),
            track=self.track.value if self.track else None,
            host=host,
            evaluator_file=judge.script,
            benchmark=name or None,
            rules=judge.rules,
            rule_changes=judge.rule_changes,
            server=server,
            maps=map_folders(self.maps),
            gpus=choose_gpus(self.gpu, self.graphics_adapter) if launches_carla else [],
            workers=self.workers,
            timeout_s=self.timeout,
            max_game_s=self.max_game_time,
            video=self.video,
            seed=self.seed,
            out=(self.out or Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}")).resolve(),
        )
        check_run(run, refuses_held_out)
        return run


class Judge(NamedTuple):
    script: Path | None  # the built-in runner has none
    rules: Rules
    rule_changes: list[str]


def implied_evaluator(
    asked: Evaluator | None, agent_python: Path | None, evaluator_file: Path | None
) -> Evaluator | None:
    if not (agent_python or evaluator_file):
        return asked
    if asked == Evaluator.builtin:
        option = "--agent-python" if agent_python else "--evaluator-file"
        raise InputError(f"{option} needs the official evaluator. Drop --evaluator.")
    return Evaluator.leaderboard


def choose_judge(
    benchmark: Benchmark | None, asked: Evaluator | None, host: Host, evaluator_file: Path | None
) -> Judge:
    is_public = benchmark not in (None, Benchmark.smoke)
    if benchmark and is_public and asked == Evaluator.builtin:
        raise InputError(f"{benchmark.value} needs the official evaluator. Drop --evaluator.")
    if not is_public and asked != Evaluator.leaderboard:
        return Judge(None, Rules.V2_1, [])
    if benchmark == Benchmark.bench2drive and not evaluator_file:
        checkout.prefer_bench2drive()
    script = diagnosis.checked_evaluator(host, evaluator_file)
    rules = checkout.rules(script)
    changes = rule_changes(script, rules)
    if benchmark and is_public:
        rules = benchmarks.rules_of(benchmark.value, script)
        benchmarks.refuse_changes(benchmark.value, script, changes)
    return Judge(script, rules, changes)


def parse_server(text: str) -> Literal["embedded", "carla"] | Address:
    if text in ("embedded", "carla"):
        return "embedded" if text == "embedded" else "carla"
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise InputError(f"--server must be embedded, carla or HOST:PORT, not {text!r}.")
    return Address(host, int(port))


def parse_shard(text: str, routes: int) -> tuple[int, int]:
    number, _, count = text.partition("/")
    if not (number.isdecimal() and count.isdecimal() and int(number) < int(count)):
        raise InputError(f"--shard must be I/N, with I from 0 to N - 1, not {text!r}.")
    if int(number) >= routes:
        raise InputError(f"Shard {text} is empty: there are only {routes} routes.")
    return int(number), int(count)
