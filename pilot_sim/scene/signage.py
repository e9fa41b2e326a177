"""Models of traffic lights and signs, and the bars painted where they stop traffic."""

import numpy as np

from pilot_sim.scene.mesh import UP, Mesh, Rgb, box, circle, join, polygon, quads, rectangle
from pilot_sim.scene.palette import Palette
from pilot_sim.scene.roads import PAINT_LIFT_M
from pilot_sim.scene.roadside import FOOTING_M
from pilot_sim.scene.textures import Material
from pilot_sim.world.pose import Pose3d
from pilot_sim.world.signals import (
    HEAD_HALF_SIZE_M,
    TRIGGER_SETBACK_M,
    Colour,
    PaintedStop,
    SignalActor,
    SpeedSign,
    TrafficLight,
)
from pilot_sim.world.tags import Tag

DARK_STEEL = (95, 98, 102)
HOUSING = (28, 28, 26)
SIGN_RED = (190, 25, 30)
WHITE = (230, 230, 225)

# Three lamps fit a housing of HEAD_HALF_SIZE_M without touching.
LAMP_RADIUS_M = 0.16
LAMP_PITCH_M = 0.36  # between their middles
LAMP_COLOURS = {
    Colour.RED: (255, 35, 25),
    Colour.YELLOW: (255, 200, 30),
    Colour.GREEN: (30, 255, 110),
}

SIGN_HEIGHT_M = 2.3  # of the plate's middle, so that it shows over a car
SIGN_RADIUS_M = 0.45
LETTER_HEIGHT_M = 0.3  # STOP still fits on the plate

# The size of STOP on the road, as in CARLA's maps.
WORD_WIDTH_M = 2.8
WORD_LENGTH_M = 2.3

FORWARD = (1.0, 0.0, 0.0)
BACKWARD = (-1.0, 0.0, 0.0)

# Three columns by five rows, one octal digit a row.
GLYPHS = dict(
    zip(
        "0123456789STOP",
        (0o75557, 0o22222, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717,
         0o74717, 0o72222, 0o75557, 0o75744),
        strict=True,
    )
)  # fmt: skip


def signal_mesh(signal: SignalActor, palette: Palette) -> Mesh:
    """Everything about a signal that never changes, in world coordinates."""
    line_m = TRIGGER_SETBACK_M
    bar = rectangle(line_m - 0.45, line_m, signal.lane_width_m / 2 - 0.1, 2 * PAINT_LIFT_M)
    stops = [] if isinstance(signal, SpeedSign) else signal.triggers
    paint = [polygon(bar, UP, palette.white_paint).placed(trigger) for trigger in stops]
    if isinstance(signal, PaintedStop):
        paint.append(_painted_word("STOP", palette.white_paint).placed(signal.triggers[0]))
        return join(paint).tagged(Tag.ROAD_LINE)
    return join([_pole_mesh(signal), join(paint).tagged(Tag.ROAD_LINE)])


def _pole_mesh(signal: SignalActor) -> Mesh:
    parts = []
    if isinstance(signal, TrafficLight):
        heads = signal.heads()
        top_m = max(head.z for head in heads) - signal.pose.z + HEAD_HALF_SIZE_M[2]
        housing = box((0, 0, 0), HEAD_HALF_SIZE_M, HOUSING).tagged(Tag.TRAFFIC_LIGHT)
        parts += [housing.placed(head) for head in heads]
        for head in heads[1:]:
            reach_m = signal.pose.to_local_xy(head.x, head.y)[0] / 2
            mast = box((reach_m, 0, top_m - 0.3), (abs(reach_m), 0.06, 0.06), DARK_STEEL)
            parts.append(mast.placed(signal.pose))
    else:
        top_m, pose = SIGN_HEIGHT_M, signal.pose
        facing = Pose3d(pose.x, pose.y, pose.z + top_m, yaw_deg=signal.traffic_yaw_deg + 180.0)
        parts.append(_plate(signal).placed(facing).tagged(Tag.TRAFFIC_SIGN))
    pole = box((0, 0, (top_m - FOOTING_M) / 2), (0.06, 0.06, (top_m + FOOTING_M) / 2), DARK_STEEL)
    parts.append(pole.placed(signal.pose))
    return join(parts).tagged(Tag.POLE).of_actor(signal.id)


def lit_lamps(light: TrafficLight) -> dict[Colour, Mesh]:
    """The lamps that glow for each colour, in world coordinates."""
    lamps = {}
    for colour, glow in LAMP_COLOURS.items():
        centre_m = (HEAD_HALF_SIZE_M[0] + 0.02, 0.0, LAMP_PITCH_M * (Colour.YELLOW - colour))
        lamp = polygon(circle(centre_m, LAMP_RADIUS_M, axis=0), FORWARD, glow, Material.GLOWING)
        lamp = lamp.tagged(Tag.TRAFFIC_LIGHT).of_actor(light.id)
        lamps[colour] = join(lamp.placed(head) for head in light.heads())
    return lamps


def _plate(signal: SignalActor) -> Mesh:
    outline = circle((0.08, 0, 0), SIGN_RADIUS_M, axis=0)
    if isinstance(signal, SpeedSign):
        face = polygon(outline * (1.1, 0.8, 0.8), FORWARD, WHITE)
        legend = join([face, _lettering(f"{signal.limit_kmh:.0f}", 0.45, HOUSING)])
    elif signal.blueprint.type_id == "traffic.stop":
        legend = _lettering("STOP", 0.72, WHITE)
    else:
        outline = np.array([(0.08, -0.45, 0.3), (0.08, 0.45, 0.3), (0.08, 0.0, -0.5)])
        legend = polygon(outline * (1.25, 0.55, 0.55), FORWARD, WHITE)
    return join(
        [polygon(outline, FORWARD, SIGN_RED), polygon(outline, BACKWARD, DARK_STEEL), legend]
    )


def _lettering(text: str, width_m: float, colour: Rgb) -> Mesh:
    # A reader faces the sign, so their right is its left.
    corners_m = np.insert(-_dots(text) * (width_m, LETTER_HEIGHT_M), 0, 0.1, axis=2)
    return quads(corners_m, FORWARD, colour, Material.PLAIN)


def _painted_word(text: str, colour: Rgb) -> Mesh:
    """It lies on a lane, to be read by the traffic."""
    right, down = np.moveaxis(_dots(text), 2, 0)
    lift_m = np.full_like(right, 2 * PAINT_LIFT_M)
    corners_m = np.stack([-down * WORD_LENGTH_M, right * WORD_WIDTH_M, lift_m], axis=2)
    return quads(corners_m, UP, colour, Material.PLAIN)


def _dots(text: str) -> np.ndarray:
    """The corners of each dot, to the right and down, in a unit square about the text's middle."""
    dots = [
        (4 * place + column, row)
        for place, letter in enumerate(text)
        for row in range(5)
        for column in range(3)
        if GLYPHS[letter] >> (14 - 3 * row - column) & 1
    ]
    corners = np.array(dots)[:, None] + ((0, 0), (1, 0), (1, 1), (0, 1))
    return np.asarray(corners / (4 * len(text) - 1, 5) - 0.5)
