"""Reads what other people recorded from Unreal CARLA. docs/unreal.md lists the recordings."""
