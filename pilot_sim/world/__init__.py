"""The simulated world: its town, actors, signals and contacts."""
