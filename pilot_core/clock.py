"""The simulation's step."""

TICK_S = 0.05  # every leaderboard evaluator runs at 20 Hz
