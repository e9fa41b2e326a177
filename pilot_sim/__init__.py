"""A CPU server that the official CARLA client can drive."""
