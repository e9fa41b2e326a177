"""What runs in the agent's process, which may be in the user's own environment.

So this package keeps to Python 3.7. It imports only the standard library, `carla`, NumPy, itself,
and the modules of `pilot_core` that keep to 3.7 too.
"""
