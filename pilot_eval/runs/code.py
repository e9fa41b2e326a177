"""The code and the files that a run stands on. Its results must all come from the same ones."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from pilot_core.errors import InputError
from pilot_core.files import sha256, write_json
from pilot_core.module_names import OUR_FOLDER
from pilot_core.source_digest import is_installed

CODE_FILE = "code.json"
GONE = "gone"  # in place of the digest of a file that cannot be read
Digests = dict[str, str]  # by a name that is the same wherever the project lies


def our_files(*folders: str) -> dict[str, Path]:
    """Every source file in these of our folders."""
    paths = (path for folder in folders for path in (OUR_FOLDER / folder).rglob("*.py"))
    return {f"carla-pilot's {path.relative_to(OUR_FOLDER)}": path for path in paths}


def named_from(root: Path, paths: Iterable[Path]) -> dict[str, Path]:
    return {os.path.relpath(path, root): path for path in paths}


class Code:
    """Some files are known from the start. The rest are those that an agent is seen to import.

    The first make up the run's identity, and both kinds are checked around every route.
    """

    def __init__(self, known: Mapping[str, Path], root: Path = OUR_FOLDER) -> None:
        self._known, self._root = known, root
        self._digests_by_state: dict[tuple[Path, int, int], str] = {}
        self._at_start = self._digests(known)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(json.dumps(self._at_start, sort_keys=True).encode()).hexdigest()

    def write(self, out: Path) -> None:
        write_json(out / CODE_FILE, {"known": self._at_start, "imported": {}})

    def change_since(self, out: Path) -> str | None:
        """The first difference from what the run in `out` began with, in words."""
        then = _stored(out)
        imported = {name: self._root / name for name in then["imported"]}
        before, now = then["known"] | then["imported"], self._digests({**self._known, **imported})
        changes = [
            f"{name} {'is new' if name not in before else 'has changed'}"
            for name in now
            if now[name] not in (before.get(name), GONE)
        ]
        # Not so of an imported one, since torch imports modules that it writes for the occasion.
        changes += [f"{name} is gone" for name in then["known"] if now.get(name, GONE) == GONE]
        others = f", and {len(changes) - 1} more files differ" if len(changes) > 1 else ""
        # An edited file comes first, since it is usually what brought in or dropped the others.
        return min(changes, key=lambda c: "has changed" not in c) + others if changes else None

    def require_unchanged(self, out: Path) -> None:
        if change := self.change_since(out):
            raise InputError(
                f"{change} since the run in {out} began. Restore it to go on, or choose another "
                "--out."
            )

    def add_imported(self, out: Path, paths: Iterable[Path], ignored: Iterable[Path]) -> None:
        """Libraries are left out, and so is whatever lies in the `ignored` folders."""
        folders, known = (*ignored, out), {*self._known.values()}
        found = {path.resolve() for path in paths if not is_installed(path) and path.is_file()}
        own = (p for p in found - known if not any(map(p.is_relative_to, folders)))
        stored = _stored(out)
        if new := named_from(self._root, own).keys() - stored["imported"].keys():
            stored["imported"] |= self._digests({name: self._root / name for name in new})
            write_json(out / CODE_FILE, stored)

    def imported(self, out: Path) -> Digests:
        return _stored(out)["imported"]

    def _digests(self, files: Mapping[str, Path]) -> Digests:
        return {name: self._digest(files[name]) for name in sorted(files)}

    def _digest(self, path: Path) -> str:
        """Weights are large, so a file is read again only if it has been written to."""
        try:
            status = path.stat()
            state = path, status.st_ctime_ns, status.st_size
            if state not in self._digests_by_state:
                self._digests_by_state[state] = sha256(path)
        except OSError:
            return GONE
        return self._digests_by_state[state]


def _stored(out: Path) -> dict[str, Digests]:
    try:
        stored = json.loads((out / CODE_FILE).read_bytes())
        return {kind: dict(stored[kind]) for kind in ("known", "imported")}
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{out / CODE_FILE} is damaged: {error}") from error
