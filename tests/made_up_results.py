"""Results files for the tests of scoring."""

import json

from pilot_eval.scoring.files import read_results
from pilot_eval.scoring.joining import join
from pilot_eval.scoring.results import Infraction, results_file, route_record, scored
from pilot_eval.scoring.rules import Rules
from pilot_eval.scoring.totals import total

HIT = Infraction("collisions_vehicle", "Agent collided against a car at (x=1.0, y=2.0, z=0.0)")
SLOW = Infraction(
    "min_speed_infractions", "Average speed is 75.0% of the surrounding traffic's one"
)
ASTRAY = Infraction(
    "outside_route_lanes", "Agent went outside its route lanes for about 9.0 meters (10.0% of it)"
)


def record(name, *infractions, percent=100.0, failure="", rules=Rules.V2_0, kind=None):
    made = route_record(f"RouteScenario_{name}_rep0", percent, list(infractions), failure, 500.0)
    extra = {"save_name": f"saved_{name}", "scenario_name": f"{kind}_1"} if kind else {}
    return scored(made, Rules.BENCH2DRIVE if kind else rules) | extra


def write(path, *records, planned=None, **run):
    content = results_file(list(records), planned or len(records), [])
    declared = {"rules": "leaderboard 2.0", "server": "embedded", "agent": "a", "repetitions": 1}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content | ({"run": declared | run} if run else {})))
    return path


def joined(*paths, routes=None):
    return join(read_results(list(paths))[0], routes)


def totals(*paths, routes=None, **options):
    files, metric_files = read_results(list(paths))
    return total(join(files, routes), metric_files, **options)
