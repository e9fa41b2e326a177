"""Runs an official evaluator, its files unchanged, on a current Python."""

import runpy
import sys

from evaluation.guard import require_guard


def restore_getchildren() -> None:
    """Python 3.9 removed `Element.getchildren`, and only the pure-Python class can regain it."""
    for name in [name for name in sys.modules if name.startswith("xml.etree")]:
        del sys.modules[name]
    sys.modules["_elementtree"] = None  # type: ignore[assignment]
    from xml.etree.ElementTree import Element

    Element.getchildren = lambda element: list(element)  # type: ignore[attr-defined]


if __name__ == "__main__":
    require_guard()
    restore_getchildren()
    import setuptools  # noqa: F401  (supplies distutils, which Python 3.12 removed)

    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
