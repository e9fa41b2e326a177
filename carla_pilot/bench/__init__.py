"""Measures speed, for `carla-pilot bench`."""
