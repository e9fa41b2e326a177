"""What runs in the agent's process, which may be in the user's own environment.

So this package keeps to Python 3.7, and imports only the standard library, `carla`, NumPy and,
relatively, itself. `start.py` loads it under a name that no agent's module has.
"""
