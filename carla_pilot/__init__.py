"""The carla-pilot command line."""
