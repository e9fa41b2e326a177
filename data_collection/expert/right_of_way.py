"""Chooses between going on, hurrying and giving way."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from data_collection.expert.conflicts import Blocks
from data_collection.expert.speed import BRISK, CALM, DASH, Manner, Rollout, clashes

# Margins around a clash, as (time steps, metres).
WAITING_MARGINS = (4, 1.4)
GOING_MARGINS = (1, 0.4)  # once under way the ego accepts less, or it would dither
NO_MARGINS = (0, 0.0)
DASHING_MARGINS = (0, -0.2)  # it eats into the room beside, since a halt half way leaves no run-up

# It waits for a gap that suits the calm manner first. Longer is smoother, but loses time.
HURRIES_AFTER_S = 3.0
DASHES_AFTER_S = 6.0
# The longer that no gap has come, the tighter the one that will do.
MARGINS_AFTER_S = ((30.0, NO_MARGINS), (11.0, GOING_MARGINS), (DASHES_AFTER_S, (2, 0.7)))

SLOWER_THAN_FOLLOWER_MPS = 2.0  # so much a car behind is trusted to shed by itself
CHASE_STEPS = 35  # a car that would catch up only later than this may still brake
WORTH_HURRYING_M = 6.0  # gained in those steps; less means that something ahead holds the ego back

FIRM_BRAKING_MPS2 = 5.0  # if waiting at a gate takes more, the ego is committed to going through
OVERSHOOT_M = 1.0  # a halt just past a gate or a detour's start still counts as before it
# Where it stops short of a clash when it cannot wait at a gate. A walker's way is less certain.
BEFORE_VULNERABLE_M = 2.5
BEFORE_VEHICLE_M = 1.0
OPEN_ROAD_STEPS = 45  # away from gates, a later clash is too uncertain to act on


class Gate(NamedTuple):
    """A stretch that the ego enters only if it can get through: it waits at `hold_m`."""

    hold_m: float
    until_m: float
    is_urgent: bool = False  # no place to linger, such as the oncoming lane


class Choice(NamedTuple):
    drive: Rollout
    manner: Manner = CALM
    gives_way: bool = False


Roller = Callable[[Manner, float, Blocks], Rollout]  # also takes where to stop


def choose(
    roll: Roller,
    speed_mps: float,
    blocks: Blocks,
    gates: list[Gate],
    last: Choice | None,
    waited_s: float,
) -> Choice:
    margins = WAITING_MARGINS if last and last.gives_way else GOING_MARGINS
    is_dashing = bool(last and last.manner == DASH)
    hurried = DASH if is_dashing or waited_s > DASHES_AFTER_S else BRISK
    tightest = next((tight for after_s, tight in MARGINS_AFTER_S if waited_s > after_s), margins)
    hurried_margins = DASHING_MARGINS if is_dashing else min(margins, tightest)
    followers = blocks.select(blocks.is_follower & blocks.is_steady)
    blocks = blocks.select(~blocks.is_follower)

    def trouble(drive: Rollout, margins: tuple[int, float] = margins) -> np.ndarray:
        found: np.ndarray = clashes(drive, blocks, *margins, SLOWER_THAN_FOLLOWER_MPS)
        late_m = drive.ahead_m[OPEN_ROAD_STEPS:]
        gated = np.zeros(len(late_m), bool)
        for gate in gates:
            gated |= (late_m > gate.hold_m) & (late_m < gate.until_m)
        found[:, OPEN_ROAD_STEPS:] &= gated
        return found

    calm, brisk = roll(CALM, math.inf, blocks), roll(hurried, math.inf, blocks)
    clash, brisk_is_clear = trouble(calm), not trouble(brisk, hurried_margins).any()
    if brisk_is_clear and _must_hurry(calm, brisk, followers, gates):
        return Choice(brisk, hurried)
    if not clash.any():
        return Choice(calm)
    step = int(clash.any(axis=0).argmax())
    rows = clash[:, step]
    clash_m = max(calm.ahead_m[step], blocks.near_m[rows, step].min())
    around = [gate for gate in gates if gate.hold_m < clash_m + 1.0 and clash_m < gate.until_m]
    outruns = blocks.same_way[rows, step] & (
        blocks.along_mps[rows, step] > calm.speeds_mps.max() + 1
    )
    merges = bool(outruns.all()) or any(gate.is_urgent for gate in around)
    is_hurrying = bool(last and last.manner != CALM)
    if brisk_is_clear and around and (merges or is_hurrying or waited_s > HURRIES_AFTER_S):
        return Choice(brisk, hurried)
    braking_m = speed_mps**2 / (2 * FIRM_BRAKING_MPS2)
    for gate in around:
        if gate.hold_m + OVERSHOOT_M > braking_m:
            return Choice(roll(CALM, gate.hold_m, blocks), gives_way=True)
    vulnerable = bool(blocks.is_vulnerable[clash.any(axis=1)].any())
    if brisk_is_clear and around and not vulnerable:
        return Choice(brisk, hurried)
    entry_m = blocks.near_m[clash.any(axis=1)].min()
    short_m = entry_m - (BEFORE_VULNERABLE_M if vulnerable else BEFORE_VEHICLE_M)
    options = [Choice(roll(CALM, short_m, blocks), gives_way=True), Choice(calm)]
    options += [Choice(brisk, hurried)] if around else []
    if vulnerable and entry_m > 0:
        return options[0]
    return min(options, key=lambda option: _danger(option.drive, trouble(option.drive, NO_MARGINS)))


def _must_hurry(calm: Rollout, brisk: Rollout, followers: Blocks, gates: list[Gate]) -> bool:
    """Through the oncoming lane, and away from a car that closes from behind without braking."""
    chased = calm._replace(follows=np.zeros(len(followers.near_m), bool))
    is_faster = followers.along_mps > calm.speeds_mps + SLOWER_THAN_FOLLOWER_MPS
    is_caught = bool(
        (clashes(chased, followers, 0, 2.0, -math.inf) & is_faster)[:, :CHASE_STEPS].any()
    )
    is_passing = any(gate.is_urgent and gate.hold_m < OVERSHOOT_M for gate in gates)
    gains_m = brisk.ahead_m[CHASE_STEPS] - calm.ahead_m[CHASE_STEPS]
    return is_passing or (is_caught and gains_m > WORTH_HURRYING_M)


def _danger(drive: Rollout, clash: np.ndarray) -> float:
    """A clash is worse when it is fast, and when it is too soon for the other driver to avoid."""
    soon = np.exp(-0.1 * np.arange(clash.shape[1]))
    return float(clash.any(axis=0) @ (soon * (1 + drive.speeds_mps)))
