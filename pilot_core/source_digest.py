"""A digest of a module's code, and of all of our code that it imports."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pilot_core.module_names import OUR_FOLDER, SHARED_NAMES

_PACKAGES = (*SHARED_NAMES, "pilot_core")


@cache
def source_digest(module: str) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, source_files(module)))).hexdigest()


def source_files(module: str) -> list[Path]:
    found, waiting = set[Path](), [module]
    while waiting:
        name = waiting.pop()
        path = OUR_FOLDER / f"{name.replace('.', '/')}.py"
        if name.partition(".")[0] in _PACKAGES and path.is_file() and path not in found:
            found.add(path)
            waiting += _imported_by(path)
    return sorted(found)


def _imported_by(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
