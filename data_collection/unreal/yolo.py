"""The traffic lights of a folder in YOLO's layout."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from data_collection.unreal.lamp_colours import lamp_colour
from data_collection.unreal.pictures import read_picture
from pilot_core.errors import InputError
from pilot_core.files import is_litter
from pilot_core.settings import parse_yaml
from planner.plan import Signal

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
NAME_LISTS = ("classes.txt", "labels.txt", "obj.names", "classes.names")
NAMES_LEVELS_UP = 2  # from ROOT/images/val or ROOT/valid/images
COLOUR_WORDS = {
    "green": Signal.GREEN,
    "yellow": Signal.YELLOW,
    "orange": Signal.YELLOW,
    "amber": Signal.YELLOW,
    "red": Signal.RED,
}
LIGHT_WORDS = {"light", "lights", "trafficlight", "tl"}


class LabelledLight(NamedTuple):
    box_px: tuple[float, float, float, float]  # left, top, right and bottom
    colour: Signal | None  # None if it shows no lit lamp

    @property
    def height_px(self) -> float:
        return self.box_px[3] - self.box_px[1]


class _Classes(BaseModel):
    names: list[str] | dict[int, str]


class YoloFolder:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder.")
        folder = folder.absolute()
        self.paths = sorted(
            path
            for path in folder.rglob("*")
            if path.suffix.lower() in PICTURE_SUFFIXES and not is_litter(path)
        )
        if not any(_label_file(path).is_file() for path in self.paths):
            raise InputError(
                f"{folder} has no labelled picture. YOLO's layout has images/NAME.jpg with "
                "labels/NAME.txt, or the two side by side."
            )
        self._names = _class_names(folder)
        self._colours = {
            number: next((COLOUR_WORDS[word] for word in words if word in COLOUR_WORDS), None)
            for number, name in self._names.items()
            if _names_a_light(words := _words(name))
        }
        if not self._colours:
            names = ", ".join(self._names.values())
            raise InputError(f"None of the classes of {folder} is a traffic light: {names}.")

    def read(self, path: Path) -> tuple[np.ndarray, list[LabelledLight]]:
        """An RGB picture and its lights. One with no label file shows nothing, as in YOLO."""
        picture, labels, lights = read_picture(path), _label_file(path), []
        for number, line in enumerate(_lines(labels) if labels.is_file() else (), 1):
            if not line.strip():
                continue
            kind, shares = self._parsed(line, f"Line {number} of {labels}")
            if kind in self._colours:
                box_px = shares.clip(0, 1) * np.tile(picture.shape[1::-1], 2)
                left, top, right, bottom = box_px.round().astype(int)
                colour = self._colours[kind] or lamp_colour(picture[top:bottom, left:right])
                lights.append(LabelledLight(tuple(box_px.tolist()), colour))
        return picture, lights

    def _parsed(self, line: str, where: str) -> tuple[int, np.ndarray]:
        """A class and the corners of its box, from a box or an outline."""
        try:
            kind, *numbers = map(float, line.split())
            pairs = np.reshape(numbers, (-1, 2))
        except ValueError:
            pairs = np.zeros((0, 2))
        if len(pairs) < 2 or not (np.abs(pairs - 0.5) < 0.6).all():
            raise InputError(f"{where} is not a class and a box, in shares of the picture's size.")
        if kind not in self._names:
            raise InputError(f"{where} has the class {kind:g}, which has no name.")
        corners = pairs[0] + pairs[1] * [[-0.5], [0.5]] if len(pairs) == 2 else pairs
        return int(kind), np.concatenate([corners.min(axis=0), corners.max(axis=0)])


def _label_file(picture: Path) -> Path:
    """Beside the picture, or where `labels` takes the place of the last `images` in its path."""
    beside, parts = picture.with_suffix(".txt"), picture.with_suffix(".txt").parts
    if beside.is_file() or "images" not in parts:
        return beside
    at = len(parts) - 1 - parts[::-1].index("images")
    return Path(*parts[:at], "labels", *parts[at + 1 :])


def _class_names(folder: Path) -> dict[int, str]:
    for place in (folder, folder / "labels", *list(folder.parents)[:NAMES_LEVELS_UP]):
        for path in sorted(place.glob("*.y*ml")):
            try:
                names = _Classes.model_validate(parse_yaml(path.read_bytes())).names
            except ValueError:
                continue  # the settings of something else
            return names if isinstance(names, dict) else dict(enumerate(names))
        for path in filter(Path.is_file, map(place.joinpath, NAME_LISTS)):
            return dict(enumerate(_lines(path)))
    raise InputError(
        f"{folder} does not name its classes. Add a data.yaml with `names`, or a classes.txt with "
        "a name on each line."
    )


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8-sig", "replace").splitlines()


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _names_a_light(words: list[str]) -> bool:
    """Such as `traffic_light`, `RedLight` or `green`, but not `street light` or `red car`."""
    return bool(set(words) - {"traffic"}) and set(words) <= {"traffic", *LIGHT_WORDS, *COLOUR_WORDS}
