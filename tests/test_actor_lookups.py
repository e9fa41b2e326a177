"""The index of actors answers as scenario_runner's search does, without searching."""

import importlib
import os
import random
from pathlib import Path

import pytest

from pilot_eval.hosted.actor_lookups import SEARCHED_TABLES, index_actors


class Actor:
    reads = 0

    def __init__(self, number):
        self._number = number

    @property
    def id(self):
        Actor.reads += 1
        return self._number


@pytest.fixture
def provider(monkeypatch):
    if not all(map(os.environ.get, ("SCENARIO_RUNNER_ROOT", "CARLA_ROOT"))):
        pytest.skip("needs SCENARIO_RUNNER_ROOT and CARLA_ROOT")
    monkeypatch.syspath_prepend(os.environ["SCENARIO_RUNNER_ROOT"])
    monkeypatch.syspath_prepend(Path(os.environ["CARLA_ROOT"], "PythonAPI/carla"))
    module = importlib.import_module("srunner.scenariomanager.carla_data_provider")
    return importlib.reload(module).CarlaDataProvider


@pytest.mark.parametrize(("getter", "table"), SEARCHED_TABLES.items())
def test_the_answers_are_the_searchs_through_repeats_changes_and_clearing(provider, getter, table):
    search, values, rng = getattr(provider, getter), getattr(provider, table), random.Random(0)
    index_actors(provider)
    for step in range(2000):
        values[rng.choice([Actor(rng.randrange(60)), *list(values)[-1:]])] = step
        if step % 700 == 1:
            values.clear()
        asked = Actor(rng.randrange(60))
        assert getattr(provider, getter)(asked) == search(asked)
    Actor.reads = 0
    getattr(provider, getter)(asked)
    assert Actor.reads == 1


def test_a_forks_own_way_is_left_alone():
    class Fork:
        get_location = get_transform = get_velocity = staticmethod(lambda actor: actor.elsewhere)

    before = Fork.get_location
    index_actors(Fork)
    assert Fork.get_location is before
