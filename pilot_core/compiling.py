"""Numba's compiler, with a cache that notices a change in another file."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """`njit`, cached on disk.

    Numba builds imported functions and constants into the code, but checks only the function's own
    file. So an upgrade could leave old code running. The cache's files are named after the
    function, and here that name gains a digest of what its module imports.
    """

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{_digest(function.__module__)[:8]}"
        return cast(Function, njit(cache=True, **options)(function))

    return decorate


@cache
def _digest(module_name: str) -> str:
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    for value in vars(module).values():
        if is_jitted(value) and value.py_func.__module__ != module_name:
            digest.update(_digest(value.py_func.__module__).encode())
        elif isinstance(value, int | float | tuple | np.ndarray | np.dtype):
            digest.update(repr(value).encode())
    return digest.hexdigest()
