"""`collect --episodes` and `collect --from-run`, which need no server."""

from collections.abc import Callable, Mapping
from pathlib import Path

from carla_pilot.junctions import junction_percents
from carla_pilot.runs.episode_routes import EpisodeRoutes
from carla_pilot.runs.filling import Filling
from carla_pilot.runs.logged_routes import LogMaker
from carla_pilot.runs.recording import Collection
from carla_pilot.runs.request import Request, parse_shard
from carla_pilot.runs.results import RunResults
from data_collection.episodes.episode import EPISODE_RULES
from data_collection.episodes.making import EpisodeMaker, EpisodeRecipe, Maker
from data_collection.episodes.situations import GivenRoutes, seed_of
from pilot_core.files import write_json
from pilot_eval.scoring.files import EPISODES, RESULTS_FILE, read_results
from pilot_eval.scoring.joining import join
from pilot_eval.scoring.results import results_file
from pilot_eval.scoring.totals import total


def collect_episodes(
    collection: Collection, request: Request, where: EpisodeRoutes, count: int, out: Path
) -> RunResults:
    """`count` of them on generated routes, or that many on each route of a file."""
    routes, learner = where.source(), collection.learner
    recipe = _recipe(collection, request, where.cars)
    if isinstance(routes, GivenRoutes):
        ids = [drawn.route.id for drawn in routes.routes]
        planned = {"route_ids": ids, "repetitions": count}
        count *= len(ids)
    else:
        ids = [str(seed_of(request.seed, number)) for number in range(count)]
        planned = {"route_ids": ids, "repetitions": 1}
    settings = where.description([data.town.name for data in routes.towns])
    settings |= {"evaluator": EPISODES, "rules": EPISODE_RULES.value, "seed": request.seed}
    settings |= {"routes_subset": where.routes_subset, "max_game_time_s": request.max_game_time}
    model = learner.model_path if learner else None
    settings |= collection.description
    filling = Filling(out, collection.manifest, settings, count, "Playing episodes", model=model)
    maker = EpisodeMaker(recipe, routes)

    def keep_the_weights() -> None:
        if learner:
            pilot = learner.settings_for(out, collection.learners_settings)
            maker.recipe = recipe.model_copy(update={"learner": pilot})

    return _filled(filling, maker, request, planned, keep_the_weights)


def collect_logs(
    collection: Collection, request: Request, where: EpisodeRoutes, run: Path, out: Path
) -> RunResults:
    maker = LogMaker(_recipe(collection, request, 0), run, where)
    settings = maker.settings | {"settings": collection.description["settings"]}
    filling = Filling(out, collection.manifest, settings, len(maker.folders), "Rendering drives")
    return _filled(filling, maker, request, maker.planned, lambda: None)


def _recipe(collection: Collection, request: Request, cars: int) -> EpisodeRecipe:
    return EpisodeRecipe(
        manifest=collection.manifest,
        seed=request.seed,
        cars=cars,
        top_speed_mps=collection.settings.top_speed_mps,
        control=collection.settings.control,
        disturb=collection.disturb,
        max_game_s=request.max_game_time,
    )


def _filled(
    filling: Filling,
    maker: Maker,
    request: Request,
    planned: Mapping[str, object],
    prepare: Callable[[], None],
) -> RunResults:
    first, shards = shard = parse_shard(request.shard, filling.count)
    options = request.as_options(without=["workers", "shard"])
    filling.fill(
        maker, shard, request.workers, lambda n: ["collect", *options, f"--shard={n}"], prepare
    )
    records = {number: route.result() for number, route in sorted(filling.routes().items())}
    run = {**filling.description, **planned}
    path = filling.out / RESULTS_FILE
    write_json(path, results_file(list(records.values()), filling.count, []) | {"run": run})
    return RunResults(
        **vars(total(join(read_results([path])[0]), {}, junction_percents([], []))),
        out=filling.out,
        records=[record for number, record in records.items() if number % shards == first],
        agent=str(run["agent"]),
        evaluator=str(run["evaluator"]),
    )
