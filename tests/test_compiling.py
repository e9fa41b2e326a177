"""Compiled code is cached on disk, and must not outlive what it was built from."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HEADER = "from pilot_core.compiling import compiled\n"
INNER = HEADER + "SCALE = {}\n@compiled()\ndef inner():\n    return {}\n"
OUTER = (
    HEADER
    + "from inner import SCALE, inner\n@compiled()\ndef outer():\n    return SCALE * inner()\n"
    + "print(outer(), sum(outer.stats.cache_hits.values()))\n"
)


def answer_and_cache_hits(folder):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", "import outer"]
    printed = subprocess.check_output(command, cwd=folder, env=environment, timeout=120)
    return tuple(map(int, printed.split()))


@pytest.mark.parametrize(("scale", "returned"), [(5, 3), (2, 7)], ids=["constant", "function"])
def test_a_change_in_an_imported_file_is_compiled_in(tmp_path, scale, returned):
    (tmp_path / "outer.py").write_text(OUTER)
    (tmp_path / "inner.py").write_text(INNER.format(2, 3))
    assert [answer_and_cache_hits(tmp_path) for _ in range(2)] == [(6, 0), (6, 1)]
    (tmp_path / "inner.py").write_text(INNER.format(scale, returned))
    assert answer_and_cache_hits(tmp_path) == (scale * returned, 0)
