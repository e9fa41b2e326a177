"""The normalised driving score of carla_garage's result parser, which papers give for Town13.

On routes of 12 km the usual score rewards stopping early, since every infraction multiplies it
down. This one counts infractions per kilometre driven.
"""

import math

from pilot_core.infractions import MINIMUM_SPEED
from pilot_eval.scoring.records import Drive
from pilot_eval.scoring.rules import COSTS, OUTSIDE_LANES, Rules, penalty

# The parser's: one infraction a kilometre costs its usual factor times this.
FACTOR_SCALE = 0.2
SHARES_OF_ROUTE = (MINIMUM_SPEED, OUTSIDE_LANES)  # these do not grow with distance


def normalised_score(drive: Drive) -> float:
    shares = {kind: drive.infractions.get(kind, []) for kind in SHARES_OF_ROUTE}
    per_km = [
        (FACTOR_SCALE * factor) ** (len(drive.infractions.get(kind, [])) / drive.driven_km)
        for kind, (factor, _) in COSTS.items()
        if kind not in SHARES_OF_ROUTE and drive.driven_km > 0
    ]
    return drive.scores.score_route * penalty(shares, Rules.V2_0) * math.prod(per_km)
