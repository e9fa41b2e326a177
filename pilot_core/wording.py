"""Figures as pages and pictures show them."""


def in_kmh(speed_mps: float) -> str:
    return f"{3.6 * speed_mps:.0f} km/h"
