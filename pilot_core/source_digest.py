"""The files of code that a module stands on, found by reading its imports and running none."""

import ast
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from pilot_core.files import sha256
from pilot_core.module_names import OUR_FOLDER, SHARED_NAMES

OUR_PACKAGES = tuple(OUR_FOLDER / name for name in (*SHARED_NAMES, "pilot_core"))


@cache
def source_digest(module: str) -> str:
    """Of one of our modules, and all of ours that it imports."""
    return sha256(*our_source_files(module))


def our_source_files(module: str) -> list[Path]:
    return source_files(OUR_FOLDER / f"{module.replace('.', '/')}.py", [OUR_FOLDER], OUR_PACKAGES)


def users_source_files(path: Path, on_path: Sequence[Path] = ()) -> list[Path]:
    """A user's file, and what it imports from beside it and from the folders `on_path`."""
    root = package_root(path)
    # Beside an installed package lie other people's, such as torch.
    own = root / path.relative_to(root).parts[0] if is_installed(path) else root
    found = source_files(path, [root, path.parent, *on_path], within=[own, *on_path])
    ours = (*OUR_PACKAGES, OUR_FOLDER / "carla_pilot")  # beside a file in the root of a clone
    return [file for file in found if not any(map(file.is_relative_to, ours))] or [path]


def package_root(path: Path) -> Path:
    return next(folder for folder in path.parents if not (folder / "__init__.py").exists())


def is_installed(path: Path) -> bool:
    is_standard = path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return is_standard or bool({"site-packages", "dist-packages"} & set(path.parts))


def source_files(start: Path, roots: Sequence[Path], within: Sequence[Path]) -> list[Path]:
    """Imports are looked up in `roots`, and followed only into the folders `within`."""
    found, waiting = set[Path](), [start]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            for module in _imported_by(path, roots):
                files = (module.with_name(f"{module.name}.py"), module / "__init__.py")
                waiting += [f for f in files if f.is_file() and any(map(f.is_relative_to, within))]
    return sorted(found)


def _imported_by(path: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """Where each module may lie, without a suffix. Importing `a.b` runs `a` too."""
    for level, name in _import_names(path):
        parts = name.split(".")
        for root in path.parents[level - 1 : level] if level else roots:
            yield from (root.joinpath(*parts[:count]) for count in range(1, len(parts) + 1))


def _import_names(path: Path) -> Iterator[tuple[int, str]]:
    """With each, its number of leading dots."""
    with suppress(SyntaxError):  # importing it will say so, if it is really imported
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                prefix = f"{node.module}." if node.module else ""
                yield from ((node.level, prefix + alias.name) for alias in node.names)
