"""All of the route criteria, watching one car."""

from collections.abc import Callable, Iterable

import carla
from scipy.spatial import KDTree

from pilot_eval.builtin import criteria
from pilot_eval.builtin.ego import EgoState, Progress, ground_speed_mps
from pilot_eval.builtin.signal_criteria import RedLights, StopSigns
from pilot_eval.builtin.tracing import TracedRoute
from pilot_eval.scoring.results import Infraction

# A drive ends 30 m off its route, and a light's pole may stand across a wide junction.
JUDGED_SIGNALS_WITHIN_M = 150.0


def _near(route: TracedRoute, signals: Iterable[carla.Actor]) -> list[carla.Actor]:
    """A large town has too many to look at on every tick."""
    tree = KDTree(route.points_m[:, :2])
    places = ((signal, signal.get_location()) for signal in signals)
    return [
        signal for signal, at in places if tree.query((at.x, at.y))[0] < JUDGED_SIGNALS_WITHIN_M
    ]


class Referee:
    def __init__(
        self,
        ego: carla.Vehicle,
        town: carla.Map,
        route: TracedRoute,
        traffic_speeds_mps: Callable[[], list[float]],
        allows_oncoming: Callable[[], bool] = lambda: False,
        excused_at_s: Callable[[], float] = lambda: 0.0,
    ) -> None:
        self._ego, self._progress, world = ego, Progress(route), ego.get_world()
        actors, collisions = world.get_actors(), criteria.Collisions()
        blueprint = world.get_blueprint_library().find("sensor.other.collision")
        self._bumper = world.spawn_actor(blueprint, carla.Transform(), attach_to=ego)
        self._bumper.listen(collisions.events.put)
        lights = _near(route, actors.filter("traffic.traffic_light"))
        self._criteria = [
            collisions,
            RedLights(town, lights, ego.bounding_box.extent.x),
            StopSigns(town, _near(route, actors.filter("traffic.stop"))),
            criteria.OutsideLanes(town, allows_oncoming),
            criteria.MinimumSpeed(float(route.along_m[-1]), traffic_speeds_mps),
            criteria.Deviation(route),
            criteria.Blocked(excused_at_s),
            criteria.Timeout(),
        ]

    def look(self, time_s: float) -> EgoState:
        ego = self._ego
        return self._progress.update(
            time_s, ego.get_transform(), ground_speed_mps(ego), ego.get_speed_limit() / 3.6
        )

    def judge(self, ego: EgoState) -> list[Infraction]:
        return [found for criterion in self._criteria for found in criterion.update(ego)]

    def finish(self, ego: EgoState) -> list[Infraction]:
        return [found for criterion in self._criteria for found in criterion.finish(ego)]
