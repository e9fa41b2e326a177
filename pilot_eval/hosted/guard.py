"""Checks that `client_guard.c` is preloaded."""

import ctypes


def require_guard() -> None:
    if not hasattr(ctypes.CDLL(None), "carla_pilot_guard"):
        raise RuntimeError("Refusing to create a Traffic Manager without the guard library.")
