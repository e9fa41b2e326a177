"""A small stand-in for the leaderboard's evaluator, which needs nothing else installed."""
