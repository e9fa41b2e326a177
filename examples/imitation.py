"""Teaches a small planner to imitate the expert, from state alone, and lets it drive.

    python examples/imitation.py label labels.npz
    python examples/imitation.py learn labels.npz

`learn` prints its errors on episodes that it did not train on, and how it drives on new routes.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn

from planner.plan import PATH_POINTS, WAYPOINT_STEP_S, WAYPOINTS, Plan

Arrays = dict[str, np.ndarray]

NEAREST_BOXES = 20
BOX_SCALES = (30, 15, 2.5, 1, 10, 10)  # of x, y, half length and width, and the velocity
SPEED_SCALE_MPS = 5.0
CHANNELS = 64
BATCH_SIZE = 128
HELD_OUT_EVERY = 8  # episodes
FIRST_DRIVEN_SEED = 1_000_000  # far beyond those that are labelled
LONGEST_EPISODE_S = 90

# Now and then the car repeats its last plan, so that it meets states off the expert's way.
LAPSE_CHANCE = 0.02
LAPSE_STEPS = 4

# A car pulls away if it stands, and its plan goes farther than this.
STANDS_BELOW_MPS = 0.5
GOES_FROM_M = 3.0


def make_env(has_expert: bool) -> gymnasium.Env[Arrays, np.ndarray]:
    options: dict[str, Any] = {"observation": "state", "action": "plan", "expert": has_expert}
    return gymnasium.make("carla_pilot:CarlaPilot-v0", max_game_time=LONGEST_EPISODE_S, **options)


def features(state: Arrays) -> Arrays:
    """Each about 1 in size. The expert reads no speed sign, so the planner is given none."""
    boxes, (speed_mps, *_, since_standstill_m) = state["boxes"][:NEAREST_BOXES], state["motion"]
    route_m = state["route_m"]
    nearest = np.linalg.norm(boxes[:, None, :2] - route_m, axis=2).argmin(axis=1)
    box_parts = [
        boxes[:, [0, 1, 3, 4, 7, 8]] / BOX_SCALES,
        np.column_stack([np.cos(boxes[:, 6]), np.sin(boxes[:, 6])]),
        np.tanh((boxes[:, :2] - route_m[nearest]) / 4),
        np.eye(4)[boxes[:, 9].astype(int).clip(0, 3)],
    ]
    own_parts: list[Any] = [
        (route_m / (20, 8)).ravel(),
        [speed_mps / SPEED_SCALE_MPS, np.exp(-since_standstill_m / 4)],
        np.eye(5)[state["signal"]],
        np.tanh(state["stop_line_m"] / (8, 40)),
    ]
    return {
        "boxes": np.hstack(box_parts).astype(np.float32),
        "is_padding": boxes[:, 3] == 0,
        "own": np.concatenate(own_parts).astype(np.float32),
        "route_m": route_m,
        "speed_mps": np.array([speed_mps], np.float32),
    }


def label(steps: int, out: Path) -> None:
    env, rng, rows, episode = make_env(has_expert=True), np.random.default_rng(0), list[Arrays](), 0
    while len(rows) < steps:
        (state, info), has_ended, lapse_steps = env.reset(seed=episode), False, 0
        while not has_ended:
            plan = Plan(*info["expert_action"])
            if plan.path_m[1, 0] > 0:  # this planner cannot reverse
                answer = {"speeds_mps": plan.speeds_mps.astype(np.float32), "path_m": plan.path_m}
                rows.append(features(state) | answer | {"episode": np.array(episode)})
            if not lapse_steps:
                action = info["expert_action"]
            lapse_steps = max(lapse_steps - 1, LAPSE_STEPS * (rng.random() < LAPSE_CHANCE))
            state, _, terminated, truncated, info = env.step(action)
            has_ended = terminated or truncated
        episode += 1
    columns: dict[str, Any] = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    np.savez_compressed(out, **columns)
    print(f"{len(rows)} states from {episode} episodes are in {out}.")


class SmallPlanner(nn.Module):
    """A transformer over the car's own token and one for each box."""

    def __init__(self, example: dict[str, Tensor]) -> None:
        super().__init__()
        self.own, self.box = (
            nn.Sequential(
                nn.Linear(example[name].shape[-1], CHANNELS),
                nn.GELU(),
                nn.Linear(CHANNELS, CHANNELS),
            )
            for name in ("own", "boxes")
        )
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                CHANNELS, 4, 2 * CHANNELS, 0.0, batch_first=True, norm_first=True
            )
            for _ in range(2)
        )
        self.head = nn.Sequential(
            nn.Linear(CHANNELS, 4 * CHANNELS),
            nn.GELU(),
            nn.Linear(4 * CHANNELS, WAYPOINTS + 2 * PATH_POINTS),
        )

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Speeds, and a path that is a change to the route."""
        own = self.own(batch["own"])[:, None]
        tokens = torch.cat([own, own + self.box(batch["boxes"])], dim=1)
        for layer in self.layers:
            tokens = layer(
                tokens, src_key_padding_mask=nn.functional.pad(batch["is_padding"], (1, 0))
            )
        speeds, shifts_m = self.head(tokens[:, 0]).split([WAYPOINTS, 2 * PATH_POINTS], dim=1)
        from_car_m = nn.functional.pad(batch["route_m"].transpose(1, 2), (1, 0))
        route_m = nn.functional.interpolate(
            from_car_m, PATH_POINTS + 1, mode="linear", align_corners=True
        )
        path_m = route_m[..., 1:].transpose(1, 2) + shifts_m.view(-1, PATH_POINTS, 2)
        return batch["speed_mps"] + SPEED_SCALE_MPS * speeds, path_m


def trained(data: dict[str, Tensor], epochs: int) -> SmallPlanner:
    planner, count = SmallPlanner(data), len(data["own"])
    optimiser = torch.optim.AdamW(planner.parameters(), weight_decay=0.05, fused=True)
    batches = [rows for _ in range(epochs) for rows in torch.randperm(count).split(BATCH_SIZE)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, len(batches))
    soonest_first = torch.linspace(2.0, 0.5, WAYPOINTS)  # the controller reads the near future
    for rows in batches:
        batch = {name: column[rows] for name, column in data.items()}
        speeds_mps, path_m = planner(batch)
        speed_loss = (soonest_first * (speeds_mps - batch["speeds_mps"]).abs()).mean()
        loss = speed_loss + 2 * (path_m - batch["path_m"]).abs().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return planner.eval()


@torch.no_grad()
def errors(planner: SmallPlanner, data: dict[str, Tensor]) -> dict[str, float]:
    """In the distance that a plan covers in its 4 s."""
    planned_m = WAYPOINT_STEP_S * planner(data)[0].relu().sum(dim=1)
    labelled_m = WAYPOINT_STEP_S * data["speeds_mps"].sum(dim=1)
    errors_m, stands = (planned_m - labelled_m).abs(), data["speed_mps"][:, 0] < STANDS_BELOW_MPS
    pulls_away = stands & (labelled_m > GOES_FROM_M)
    return {
        "error_m": float(errors_m.mean()),
        "states_pulling_away": int(pulls_away.sum()),
        "error_pulling_away_m": float(errors_m[pulls_away].mean()),
        "labelled_pulling_away_m": float(labelled_m[pulls_away].mean()),
    }


@torch.no_grad()
def driven(planner: SmallPlanner, episodes: int) -> dict[str, float]:
    env, scores, successes = make_env(has_expert=False), [], []
    for episode in range(episodes):
        (state, info), has_ended = env.reset(seed=FIRST_DRIVEN_SEED + episode), False
        while not has_ended:
            batch = {name: torch.from_numpy(array)[None] for name, array in features(state).items()}
            speeds_mps, path_m = (output[0].numpy() for output in planner(batch))
            plan = Plan.along(path_m, speeds_mps.clip(min=0))
            state, _, terminated, truncated, info = env.step(np.array([plan.waypoints_m, path_m]))
            has_ended = terminated or truncated
        scores.append(info["driving_score"])
        successes.append(info["route_completion"] == 100 and not info["infractions"])
    return {
        "driving_score": float(np.mean(scores)),
        "successes": sum(successes),
        "routes": episodes,
    }


def learn(labels: Path, epochs: int, episodes: int, seed: int) -> None:
    torch.manual_seed(seed)
    data = {name: torch.from_numpy(column) for name, column in np.load(labels).items()}
    is_held_out = data.pop("episode") % HELD_OUT_EVERY == 0
    training, held_out = (
        {name: column[rows] for name, column in data.items()}
        for rows in (~is_held_out, is_held_out)
    )
    planner = trained(training, epochs)
    print(json.dumps(errors(planner, held_out) | driven(planner, episodes), indent=2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["label", "learn"])
    parser.add_argument("labels", type=Path)
    parser.add_argument("--steps", type=int, default=60_000, help="to label")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--episodes", type=int, default=120, help="to drive")
    parser.add_argument("--seed", type=int, default=0, help="of the training")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    if arguments.job == "label":
        label(arguments.steps, arguments.labels)
    else:
        learn(arguments.labels, arguments.epochs, arguments.episodes, arguments.seed)
