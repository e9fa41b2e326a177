"""Teaches a small policy to drive by reinforcement learning, with Stable-Baselines3's PPO.

    pip install stable-baselines3
    python examples/reinforcement.py

It prints the driving score on the same unseen routes before training, and after each round.
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

NEAREST_BOXES = 4
FEATURES = 30
SCORED_EPISODES = 20


def features(state: dict[str, Any]) -> np.ndarray:
    """The way ahead, the car's speed, the signal and the nearest boxes, each about 1 in size."""
    boxes = state["boxes"][:NEAREST_BOXES]
    parts = [
        state["route_m"][[0, 1, 2, 4, 7, 11], 1] / 3,
        [state["motion"][0] / 8, state["motion"][2]],
        np.eye(5)[state["signal"]],
        state["stop_line_m"] / 30,
        (boxes[:, [0, 1, 7, 8]] / (30, 10, 10, 10)).ravel(),
    ]
    return np.concatenate(parts).clip(-5, 5).astype(np.float32)


def controls(action: np.ndarray) -> np.ndarray:
    """So that a new policy, whose outputs are near zero, rolls on and steers gently."""
    return np.append(action * (0.7, 0.5) + (0.35, 0.0), 0.0)  # it never reverses


def make_env() -> gymnasium.Env[np.ndarray, np.ndarray]:
    env = gymnasium.make(
        "carla_pilot:CarlaPilot-v0",
        observation="state",
        family="junction",
        cars=5,
        expert=False,
        stops_at_infraction=True,
        max_game_time=40,
    )
    env = gymnasium.wrappers.TransformAction(env, controls, gymnasium.spaces.Box(-1, 1, (2,)))
    space = gymnasium.spaces.Box(-5, 5, (FEATURES,))
    return Monitor(gymnasium.wrappers.TransformObservation(env, features, space))


def driving_score(model: PPO, env: DummyVecEnv) -> float:
    """An episode's rewards add up to its driving score."""
    env.seed(10**9)
    return float(np.mean(evaluate_policy(model, env, SCORED_EPISODES)[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40_960)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # the network is too small for more to help
    scored = DummyVecEnv([make_env])
    model = PPO(
        "MlpPolicy",
        VecNormalize(DummyVecEnv([make_env]), norm_obs=False, gamma=0.95),
        n_steps=1024,
        gamma=0.95,
        learning_rate=1e-3,
        policy_kwargs={"log_std_init": -1.5},
        seed=options.seed,
        device="cpu",
    )
    print(f"0 steps: driving score {driving_score(model, scored):.1f}", flush=True)
    for _ in range(options.rounds):
        model.learn(options.steps // options.rounds, reset_num_timesteps=False)
        score = driving_score(model, scored)
        print(f"{model.num_timesteps} steps: driving score {score:.1f}", flush=True)


if __name__ == "__main__":
    main()
