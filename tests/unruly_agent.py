"""A third party's agent that goes wrong as its configuration says, after 2 s of driving."""

import ctypes
import errno
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import carla
from reckless_agent import Reckless


def get_entry_point():
    return "Unruly"


def block_in_compiled_code():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    ctypes.PyDLL(None).sleep(999)
    ctypes.PyDLL(None).sleep(999)


def fill_the_disk_once():
    if not (mark := Path(os.environ["MARK"])).exists():
        mark.touch()
        raise RuntimeError("cannot log") from OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def break_our_log_once():
    """The track's file becomes one on a full disk."""
    if not (mark := Path(os.environ["MARK"])).exists():
        mark.touch()
        for link in Path("/proc/self/fd").iterdir():
            if link.resolve().name == "track.jsonl":
                os.dup2(os.open("/dev/full", os.O_WRONLY), int(link.name))


FAULTS = {
    "raise": lambda: 1 / 0,
    "exit": lambda: sys.exit("out of memory"),
    "quit": lambda: os._exit(2),
    "abort": os.abort,
    "thread": lambda: ThreadPoolExecutor().submit(lambda: os.abort()).result(),
    "hang": lambda: time.sleep(999),
    "block": block_in_compiled_code,
    "fill": fill_the_disk_once,
    "log": break_our_log_once,
    "say": lambda: print("Skipping scenario 'x'. Ignoring scenario 'y'."),
}


class Unruly(Reckless):
    def setup(self, config):
        super().setup(config)
        self.stage, _, self.fault = self.order.partition(":")
        self.misbehave("setup")

    def sensors(self):
        mount = dict.fromkeys(("x", "y", "roll", "pitch", "yaw"), 0) | {"z": 2, "fov": 90}
        if self.fault in ("none", "bare"):
            return (
                None
                if self.fault == "none"
                else [{"type": "sensor.camera.rgb", "id": "0", "x": 0, "y": 0, "z": 2}]
            )
        side_px, count = {"huge": (5000, 1), "many": (16, 9)}.get(self.fault, (16, 0))
        camera = {"type": "sensor.camera.rgb", "width": side_px, "height": side_px, **mount}
        return super().sensors() + [camera | {"id": str(n)} for n in range(count)]

    def run_step(self, input_data, timestamp):
        if timestamp > 2 and self.fault == "nan":
            return carla.VehicleControl(throttle=0.6, steer=float("nan"))
        if timestamp > 2:
            self.misbehave("step")
        return super().run_step(input_data, timestamp)

    def destroy(self):
        self.misbehave("destroy")

    def misbehave(self, stage):
        if stage == self.stage:
            FAULTS[self.fault]()
