"""How many labelled traffic lights a model finds and reads."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import torch

from carla_pilot.bench.unreal.sheets import save_picture
from data_collection.unreal.yolo import LabelledLight, YoloFolder
from pilot_core.progress import counted
from planner.plan import Signal
from policy.lights import SeenLight
from policy.model import Model

IN_PLACE_MARGIN_SHARE = 0.015  # of the picture's width, around a box: a lamp's glow spills over
TALL_FROM_PX = 12
COLOURS_RGB = {
    Signal.GREEN: (0, 255, 0),
    Signal.YELLOW: (255, 255, 0),
    Signal.RED: (255, 0, 0),
    None: (160, 160, 160),
}


def measure_lights(
    model: Model, folder: YoloFolder, fov_deg: float, out: Path | None
) -> dict[str, object]:
    counts = Counter[str]()
    for number, path in enumerate(counted(folder.paths, "Pictures", len(folder.paths))):
        picture, labels = folder.read(path)
        with torch.no_grad():
            seen = model.lights(picture, fov_deg)
        judged = judge(labels, seen, IN_PLACE_MARGIN_SHARE * picture.shape[1])
        counts += judged
        if out and (judged["false"] or judged["right"] < judged["lit"]):
            save_picture(
                out / "lights" / f"{number:05}_{path.stem}.jpg", _marked(picture, labels, seen)
            )

    def share(part: str, whole: str) -> float | None:
        return counts[part] / counts[whole] if counts[whole] else None

    return {
        "pictures": len(folder.paths),
        "lights": counts["lit"],
        "lights_found": share("found", "lit"),
        "lights_right": share("right", "lit"),
        "tall_lights": counts["tall"],
        "tall_lights_right": share("tall and right", "tall"),
        "red_lights": counts["red"],
        "red_read_as_green": counts["red as green"],
        "false_lights": counts["false"],
        "lights_with_no_lit_lamp": counts["unlit"],
    }


def judge(labels: list[LabelledLight], seen: list[SeenLight], margin_px: float) -> Counter[str]:
    """A seen light belongs to the nearest box, and a box is read as the surest of its own."""
    counts, read_as = Counter[str](), dict[int, Signal]()
    for light in sorted(seen, key=lambda light: light.probability):
        apart_px = [_apart_px(light, label) for label in labels]
        if min(apart_px, default=np.inf) > margin_px:
            counts["false"] += 1
        else:
            read_as[int(np.argmin(apart_px))] = light.colour
    for index, label in enumerate(labels):
        if label.colour is None:
            counts["unlit"] += 1
            continue
        is_right, is_tall = read_as.get(index) == label.colour, label.height_px >= TALL_FROM_PX
        is_red = label.colour == Signal.RED
        facts = {
            "lit": True,
            "found": index in read_as,
            "right": is_right,
            "tall": is_tall,
            "tall and right": is_tall and is_right,
            "red": is_red,
            "red as green": is_red and read_as.get(index) == Signal.GREEN,
        }
        counts.update(name for name, holds in facts.items() if holds)
    return counts


def _apart_px(light: SeenLight, label: LabelledLight) -> float:
    """From the box's edge, and negative within it."""
    left, top, right, bottom = label.box_px
    return max(left - light.u_px, light.u_px - right, top - light.v_px, light.v_px - bottom)


def _marked(picture: np.ndarray, labels: list[LabelledLight], seen: list[SeenLight]) -> np.ndarray:
    marked = picture.copy()
    for label in labels:
        left, top, right, bottom = map(round, label.box_px)
        cv2.rectangle(
            marked, (left - 2, top - 2), (right + 2, bottom + 2), COLOURS_RGB[label.colour]
        )
    for light in seen:
        cv2.circle(marked, (round(light.u_px), round(light.v_px)), 9, COLOURS_RGB[light.colour])
    return marked
