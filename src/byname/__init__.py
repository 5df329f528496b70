"""Find what people are talking about in forums and tweets, whatever they call it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from byname.api import learn, load, train, update
    from byname.errors import BynameError
    from byname.tagging.model import Model
    from byname.text.posts import Mention

__all__ = ["BynameError", "Mention", "Model", "learn", "load", "train", "update"]

# Numba and Polars take most of a second to import, which `byname --help` should not pay.
_HOMES = {"BynameError": "errors", "Mention": "text.posts", "Model": "tagging.model"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'byname' has no attribute {name!r}")
    return getattr(import_module(f"byname.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
