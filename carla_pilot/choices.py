"""The options that take one of a few words, and the defaults that command and library share."""

from enum import Enum
from pathlib import Path

ROUTE_HANGS_AFTER_S = 600.0  # as long as Bench2Drive's evaluator waits for a server
CLIP_FILE = Path("clip.mp4")
CLIP_S = 10.0
CLIP_LEAD_IN_S = 6.0  # before an infraction, where a clip starts by default
SLURM_TASKS = 8
EPISODE_TOWN = "TownCounty"  # it has a road for every family, and no smoke route
EPISODE_CARS = 20
POSED_PREFIX = "posed."  # of the keys with which train's --set changes the posed frames
MOST_EPISODE_CARS = 200
MOST_COLLECTED = 1_000_000  # episodes in one run, which is the most that a results file may plan
MOST_REPETITIONS = 10_000
HIGHEST_SEED = 2**30  # leaves room to add a repetition's number within 32 bits


class Evaluator(str, Enum):
    builtin = "builtin"
    leaderboard = "leaderboard"


class Benchmark(str, Enum):
    smoke = "smoke"
    longest6 = "longest6"
    bench2drive = "bench2drive"
    town13 = "town13"


class Track(str, Enum):
    SENSORS = "SENSORS"
    MAP = "MAP"
    SENSORS_QUALIFIER = "SENSORS_QUALIFIER"
    MAP_QUALIFIER = "MAP_QUALIFIER"


class Label(str, Enum):
    depth = "depth"
    semantics = "semantics"
    flow = "flow"


class Stage(str, Enum):
    perception = "perception"
    driving = "driving"
