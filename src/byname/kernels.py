"""How byname compiles its inner loops."""

import logging
import re
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
Row = Any
"""One record of a structured array, which a kernel reads and writes in place."""
F = TypeVar("F", bound=Callable[..., Any])

widened = cast(Callable[[Any], int], np.int64)
"""A kernel's `int`. Numba's own keeps a narrow or unsigned type as it is."""

_INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def char(typing_context: Any, character: Any) -> Any:
    """`ord` of a literal, as a constant. Numba's own `ord` is a call each time that it is reached."""
    point = ord(character.literal_value)
    return numba.int64(character), lambda context, *_: context.get_constant(numba.int64, point)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says, once, why the first use is slow."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("byname."):
            self.announced = True
            logging.getLogger("byname").warning(
                "Compiling byname's kernels. This takes a moment, on first use only."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


@cache
def _fingerprint(module: str) -> int:
    """A checksum of a module's source and of all that it imports from this package."""
    source = Path(sys.modules[module].__file__ or "").read_text("utf-8")
    checksum = zlib.crc32(source.encode())
    for package, names in re.findall(r"^from (byname\S*) import (\([^)]*|.*)", source, re.MULTILINE):
        for imported in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))):
            if imported in sys.modules and imported != module:
                checksum = zlib.crc32(_fingerprint(imported).to_bytes(4), checksum)
    return checksum


def kernel(function: F) -> F:
    """Compile on first call, without the GIL, and keep the machine code where a folder is writable."""
    # Numba looks only at a kernel's own file, so a change in a step that it imports would leave stale code.
    function.__qualname__ += f"_{_fingerprint(function.__module__):08x}"
    options = {"nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(function, cache=True, **options))
    except RuntimeError:  # Numba's answer to a read-only install with no home folder.
        return cast(F, numba.njit(function, **options))


def step(function: F) -> F:
    """A small piece of a kernel, inlined where it is called. It cannot allocate or return an array.

    Leaving out reference counting is what makes passing arrays to it free.
    """
    return _inner(function, forceinline=True)


def rare_step(function: F) -> F:
    """A `step` that is large or seldom reached, and so better called than inlined."""
    return _inner(function, forceinline=False)


def _inner(function: F, *, forceinline: bool) -> F:
    compiled = numba.njit(function, forceinline=forceinline, **_INNER)
    # Left alone, Numba compiles a function again for each constant that is passed to it.
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: template(
        tuple(map(numba.types.unliteral, args)), keywords
    )
    return cast(F, compiled)
