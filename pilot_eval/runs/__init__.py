"""Drives the routes of a run, each in a supervised process, and keeps its folder."""
