"""Sensors, which measure the world and its scene."""
