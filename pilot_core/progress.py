"""Progress is a bar on a terminal, and anywhere else a plain line now and then."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.progress import track

LINE_EVERY_S = 15.0
Item = TypeVar("Item")


class Metronome:
    def __init__(self) -> None:
        self._due_s = time.monotonic() + LINE_EVERY_S

    def is_due(self) -> bool:
        """True once in each interval."""
        if is_due := time.monotonic() > self._due_s:
            self._due_s = time.monotonic() + LINE_EVERY_S
        return is_due


def counted(items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
    if sys.stdout.isatty():
        yield from track(items, title, total, transient=True)
        return
    lines = Metronome()
    for done, item in enumerate(items):
        if lines.is_due():
            print(f"{title}: {done} of {total}", flush=True)
        yield item


def duration(time_s: float) -> str:
    if time_s < 90:
        return f"{time_s:.0f} s"
    return f"{time_s / 60:.0f} min" if time_s < 5400 else f"{time_s / 3600:.1f} h"
