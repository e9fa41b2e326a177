"""Safe writes, and files' digests. Agents' own Pythons import this, so it keeps to 3.7."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

PARTIAL_SUFFIX = ".partial"  # of a file that is being written, or whose writer was killed


def write_whole(path: Path, content: bytes) -> None:
    """Replaces a file in one step. Several processes may be writing the same one."""
    partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        if partial.exists():
            partial.unlink()


def write_json(path: Path, value: object) -> None:
    write_whole(path, json.dumps(value, indent=2).encode())


def sha256(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            for chunk in iter(lambda: file.read(2**20), b""):
                digest.update(chunk)
    return digest.hexdigest()
