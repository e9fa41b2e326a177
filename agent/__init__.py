"""The leaderboard's agent protocol: raw sensors in, vehicle controls out."""
