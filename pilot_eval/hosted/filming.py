"""Pipes a drive's pictures to an encoder, since the agent's environment may have none.

Each message is a line of JSON. That of a picture gives its shape, and its bytes follow.
"""

from __future__ import annotations

import json
import subprocess
from typing import Any

import numpy as np

from pilot_eval.hosted.notes import Tick

TICKS_PER_PICTURE = 2  # 10 pictures a game second, for half the cost of filming every tick


class Filming:
    """Any agent's cameras and controls, with what its `draw_decision` returns."""

    def __init__(self, encoder_command: list[str], agent: Any) -> None:
        cameras = [spec for spec in agent.sensors() if spec["type"] == "sensor.camera.rgb"]
        self._cameras = sorted(cameras, key=lambda spec: (spec["yaw"] + 180) % 360)
        self._draw_decision = getattr(agent, "draw_decision", None)
        self._encoder = subprocess.Popen(encoder_command, stdin=subprocess.PIPE)
        assert self._encoder.stdin
        self._pipe, self._ticks = self._encoder.stdin, 0

    def before_step(self, data: dict[str, Any]) -> None:
        """The agent may change its data."""
        if self._ticks % TICKS_PER_PICTURE == 0:
            for spec in self._cameras:
                self._send_picture("camera", data[spec["id"]][1])

    def after_step(self, tick: Tick) -> None:
        if self._ticks % TICKS_PER_PICTURE == 0:
            if self._draw_decision:
                self._send_picture("decision", self._draw_decision())
            self._send("tick", tick)
        self._ticks += 1

    def close(self) -> None:
        if self._pipe.closed:
            return
        self._send("end", ())  # a process that the agent has forked would keep the pipe open
        self._pipe.close()
        self._encoder.wait()

    def _send(self, kind: str, values: tuple[float, ...]) -> None:
        self._pipe.write(json.dumps([kind, values]).encode() + b"\n")

    def _send_picture(self, kind: str, picture: Any) -> None:
        self._send(kind, picture.shape)
        self._pipe.write(np.ascontiguousarray(picture, np.uint8).data)
