"""How byname compiles its inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])

_INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile on first call, without the GIL, and keep the machine code where a folder is writable."""
    options = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(function, cache=True, **options))
    except RuntimeError:  # Numba's answer to a read-only install with no home folder.
        return cast(F, numba.njit(function, **options))


def step(function: F) -> F:
    """A small piece of a kernel, inlined where it is called. It cannot allocate or return an array.

    Leaving out reference counting is what makes passing arrays to it free.
    """
    return cast(F, numba.njit(function, forceinline=True, **_INNER))


def rare_step(function: F) -> F:
    """A `step` that is large or seldom reached, and so better called than inlined."""
    return cast(F, numba.njit(function, **_INNER))
