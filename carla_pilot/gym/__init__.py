"""Episodes as a Gymnasium environment."""
