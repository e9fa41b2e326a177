"""Measures any weights on recordings from Unreal CARLA."""
