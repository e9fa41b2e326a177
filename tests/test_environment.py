"""`CarlaPilot-v0`, as Gymnasium's users meet it."""

import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from support import SHARED

import carla_pilot as cp
from leaderboard_configs import SMOKE_ROUTES

NAME = "carla_pilot:CarlaPilot-v0"
FULL_THROTTLE, FULL_BRAKE = np.float32([1, 0, 0]), np.float32([-1, 0, 0])
pytestmark = pytest.mark.usefixtures("as_a_new_user")


def state_env(**options):
    return gymnasium.make(NAME, observation="state", **options)


def played(env, seed, steps=10**6, driver=lambda info: info["expert_action"]):
    """Each step's five values. The first holds those of the reset."""
    observation, info = env.reset(seed=seed)
    results = [(observation, 0.0, False, False, info)]
    while len(results) <= steps and not any(results[-1][2:4]):
        results.append(env.step(driver(results[-1][4])))
    return results


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("options", [{}, {"observation": "state", "render_mode": "rgb_array"}])
def test_it_passes_gymnasiums_checker(options):
    env = gymnasium.make(NAME, **options)
    check_env(env.unwrapped)
    assert env.reset(seed=0)[0] in env.observation_space


@pytest.mark.parametrize("first", ["carla_pilot, gymnasium", "gymnasium, carla_pilot"])
def test_it_is_found_whichever_is_imported_first_and_beside_a_users_agent_module(tmp_path, first):
    (tmp_path / "agent.py").write_text("MINE = True")
    script = f"import agent, {first}\nenv = gymnasium.make({NAME!r})\nenv.reset(seed=1)\n"
    script += "for _ in range(30): env.step(env.action_space.sample())\nimport agent; agent.MINE"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, timeout=600)
    assert done.returncode == 0


@pytest.mark.parametrize("action", ["control", "plan"])
def test_the_experts_actions_finish_a_route_and_the_rewards_add_up_to_its_score(action):
    results = played(state_env(family="crossing-walker", action=action), seed=3)
    *_, is_over, _, info = results[-1]
    assert (is_over, info["infractions"], info["record"]["scores"]["score_composed"]) == (
        True,
        0,
        100,
    )
    assert sum(step[1] for step in results) == pytest.approx(100, abs=0.01)


def test_a_collision_costs_what_the_driving_score_charges_and_may_end_the_episode():
    def careless(info):
        return np.float32([1.0, info["expert_action"][1], 0.0])

    results = played(
        state_env(family="HardBreakRoute", cars=0, stops_at_infraction=True),
        0,
        driver=careless,
    )
    (*_, before), (_, reward, is_over, _, info) = results[-2:]
    assert len(info["record"]["infractions"]["collisions_vehicle"]) == 1
    assert (is_over, info["driving_score"]) == (True, pytest.approx(0.6 * info["route_completion"]))
    assert reward == pytest.approx(info["driving_score"] - before["driving_score"])
    assert reward < -5


def test_standing_is_cut_short_and_a_further_step_is_refused():
    env = state_env(cars=0, expert=False, family="junction")
    *_, is_over, is_cut_short, info = played(env, 0, driver=lambda _: FULL_BRAKE)[-1]
    assert (is_over, is_cut_short, round(info["time_s"])) == (False, True, 60)
    assert "expert_action" not in info
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(FULL_BRAKE)


@pytest.mark.parametrize("observation", ["state", "rig"])
def test_a_seed_repeats_exactly_whatever_was_played_before(observation):
    used, new = (gymnasium.make(NAME, observation=observation) for _ in range(2))
    other = played(used, seed=5, steps=40)
    again, first = played(used, seed=6, steps=40), played(new, seed=6, steps=40)
    assert data_equivalence(again, first, exact=True)
    assert not data_equivalence(other[-1][0], first[-1][0])


@pytest.mark.parametrize(("observation", "action"), [("state", "control"), ("rig", "plan")])
def test_a_saved_moment_comes_back_in_another_environment_and_goes_on_alike(observation, action):
    options = {"observation": observation, "action": action}
    env, other = gymnasium.make(NAME, **options), gymnasium.make(NAME, town="TownCounty", **options)
    results = played(env, seed=2, steps=40)
    saved = pickle.loads(pickle.dumps(env.unwrapped.save(seconds_ago=2)))
    observed, info = other.reset(options={"saved": saved})
    assert data_equivalence((observed, info), (results[32][0], results[32][4]), exact=True)
    for expected in results[33:]:
        got = other.step(info["expert_action"])
        assert data_equivalence(got, expected, exact=True)
        info = got[4]
    with pytest.raises(cp.InputError, match="same options"):
        state_env(cars=3).reset(options={"saved": saved})


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_match_single_ones_and_start_again_by_themselves(mode):
    options = {"observation": "state", "max_game_time": 2}
    envs = gymnasium.make_vec(NAME, 2, vectorization_mode=mode, **options)
    _, infos = envs.reset(seed=[7, 8])
    for _ in range(6):
        observed, *_, infos = envs.step(infos["expert_action"])
    alone = played(gymnasium.make(NAME, **options), seed=8, steps=6)[-1][0]
    assert data_equivalence(
        {key: values[1] for key, values in observed.items()}["boxes"], alone["boxes"]
    )
    times_s = [envs.step(infos["expert_action"])[4]["time_s"][0] for _ in range(4)]
    envs.close()
    assert times_s == pytest.approx([1.8, 2.05, 0.05, 0.3])


def test_the_state_shows_the_road_the_light_and_the_cars():
    env = state_env(routes=SMOKE_ROUTES, routes_subset="0")
    states = [step[0] for step in played(env, seed=0)]
    assert {int(state["signal"]) for state in states} >= {cp.Signal.RED, cp.Signal.GREEN}
    first = states[0]
    own_lane = first["lanes"][np.abs(first["lanes"][:, 1]) < 0.5]
    assert own_lane[:4, 2:] == pytest.approx(np.tile([0, 4.0], (4, 1)), abs=0.05)
    assert first["route_m"][4] == pytest.approx([10, 0], abs=0.2)
    kinds = {row[9] for state in states for row in state["boxes"] if row[3]}
    assert kinds >= {0, 1, 3}  # vehicles, the crossing walker, and what it hides behind


def test_it_renders_the_car_from_behind_and_from_above():
    env = state_env(render_mode="rgb_array")
    env.reset(seed=1)
    first = env.render()
    for _ in range(8):
        env.step(FULL_THROTTLE)
    assert (first.shape, first.dtype) == ((352, 1152, 3), np.uint8)
    assert (first != env.render()).mean() > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "cutin"}, "Unknown family 'cutin'. Give obstacle, "),
        ({"town": "TownPilot", "family": "ramp-stream"}, "no road for ramp-stream in TownPilot"),
        ({"town": "Nowhere"}, "Unknown town 'Nowhere'"),
        ({"routes": SMOKE_ROUTES, "family": "door"}, "has its own towns and scenarios"),
        ({"action": "pedals"}, "action: Input should be 'control' or 'plan'"),
        ({"cars": -1}, "cars: Input should be greater than or equal to 0"),
    ],
)
def test_bad_options_get_one_message(options, message):
    with pytest.raises(cp.InputError, match=message):
        gymnasium.make(NAME, **options)


@pytest.mark.parametrize("action", [[1.0], [np.nan, 0.0, 0.0]])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env = state_env().unwrapped
    env.reset(seed=0)
    with pytest.raises(cp.InputError, match=r"shape \(3,\)"):
        env.step(action)
    assert env.step(FULL_BRAKE)[4]["time_s"] == pytest.approx(0.3)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs Longest6's routes and CARLA's Town01")
def test_a_benchmarks_route_is_refused():
    options = {
        "routes": SHARED / "routes/longest6.xml",
        "routes_subset": "0",
        "maps": SHARED / "maps",
    }
    with pytest.raises(cp.InputError, match="cannot be scored there"):
        state_env(**options)
    assert state_env(**options, allow_benchmark_routes=True).reset(seed=0)[1]["town"] == "Town01"


def test_a_control_can_reverse():
    env = state_env(cars=0)
    before, _ = env.reset(seed=0)
    for _ in range(10):
        after, *_ = env.step(np.float32([0.6, 0, 1]))
    assert after["motion"][0] < -1
    assert after["target_points_m"][0, 0] > before["target_points_m"][0, 0] + 0.5
