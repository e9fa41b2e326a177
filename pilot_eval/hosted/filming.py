"""Pipes a drive's pictures to an encoder, since the agent's environment may have none.

Each message is a line of JSON. That of a picture gives its shape, and its bytes follow.
"""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pilot_eval.hosted.notes import Tick

TICKS_PER_PICTURE = 2  # 10 pictures a game second, for half the cost of filming every tick


def drawn_by(agent: Any) -> np.ndarray | None:
    if not hasattr(agent, "draw_decision"):
        return None
    picture = np.asarray(agent.draw_decision(), np.uint8)
    if picture.shape[2:] != (3,) or not picture.size:
        raise ValueError(f"draw_decision must return a BGR picture, not a shape of {picture.shape}")
    return picture


def filmed_cameras(specs: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """From left to right."""
    cameras = [spec for spec in specs if spec["type"] == "sensor.camera.rgb"]
    return sorted(cameras, key=lambda spec: (float(spec["yaw"]) + 180) % 360)


class Filming:
    """Any agent's cameras and controls, with what its `draw_decision` returns."""

    def __init__(self, encoder_command: list[str], agent: Any) -> None:
        self._cameras = filmed_cameras(agent.sensors())
        self._encoder = subprocess.Popen(
            encoder_command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._encoder.stdin
        assert self._encoder.stdout
        # Until it has started, pictures would pile up in the pipe, and be lost if the drive dies.
        self._encoder.stdout.readline()
        self._pipe = self._encoder.stdin

    def wants(self, ticks_so_far: int) -> bool:
        return ticks_so_far % TICKS_PER_PICTURE == 0

    def add_cameras(self, data: dict[str, Any]) -> None:
        for spec in self._cameras:
            self._send_picture("camera", data[spec["id"]][1], str(spec["id"]))

    def end_picture(self, decision: np.ndarray | None, tick: Tick) -> None:
        if decision is not None:
            self._send_picture("decision", decision)
        self._send("tick", tick)
        self._pipe.flush()

    def close(self) -> None:
        if self._pipe.closed:
            return
        self._send("end", ())  # a process that the agent has forked would keep the pipe open
        self._pipe.close()
        if self._encoder.wait():
            raise OSError(f"The video's encoder ended with status {self._encoder.returncode}.")

    def _send(self, kind: str, values: tuple[float, ...], name: str = "") -> None:
        self._pipe.write(json.dumps([kind, values, name]).encode() + b"\n")

    def _send_picture(self, kind: str, picture: Any, name: str = "") -> None:
        self._send(kind, picture.shape, name)
        self._pipe.write(np.ascontiguousarray(picture, np.uint8).data)
