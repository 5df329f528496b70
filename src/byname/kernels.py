"""How byname compiles its inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call, without the GIL, and keep the machine code where a folder is writable."""
    try:
        return cast(F, numba.njit(function, nogil=True, cache=True, error_model="numpy"))
    except RuntimeError:  # Numba's answer to a read-only install with no home folder.
        return cast(F, numba.njit(function, nogil=True, error_model="numpy"))


def step(function: F) -> F:
    """A small piece of a kernel, inlined where it is called. It cannot allocate or return an array.

    Leaving out reference counting is what makes passing arrays to it free.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(function, forceinline=True, error_model="numpy", **options))
