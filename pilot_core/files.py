"""Safe writes, and files' digests. Agents' own Pythons import this, so it keeps to 3.7."""

from __future__ import annotations

import hashlib
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path

PARTIAL_SUFFIX = ".partial"  # of a file that is being written, or whose writer was killed


def is_litter(path: Path) -> bool:
    """What a killed writer leaves in a folder, or a Mac or a Windows that has shown it."""
    is_desktops = path.name in (".DS_Store", "Thumbs.db", "desktop.ini")
    return is_desktops or path.name.startswith("._") or path.suffix == PARTIAL_SUFFIX


def write_whole(path: Path, content: bytes, outlasts_power_cut: bool = False) -> None:
    """Replaces a file in one step. Several processes may be writing the same one."""
    partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            if outlasts_power_cut:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        if partial.exists():
            partial.unlink()


def write_json(path: Path, value: object) -> None:
    write_whole(path, json.dumps(value, indent=2).encode())


def json_line(entry: Mapping[str, object]) -> str:
    """For a log. JSON has no NaN or infinity, so a value that is one becomes null."""
    unfit = {k: None for k, v in entry.items() if isinstance(v, float) and not math.isfinite(v)}
    return json.dumps({**entry, **unfit}) + "\n"


def sha256(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            for chunk in iter(lambda: file.read(2**20), b""):
                digest.update(chunk)
    return digest.hexdigest()
