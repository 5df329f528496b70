"""The one exception that byname raises for input that its user can fix."""

from os import PathLike


class BynameError(Exception):
    """A problem with a file, an option or a model, told in one line."""

    def __init__(self, problem: str, path: str | PathLike[str] | None = None, line: int | None = None):
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(place + problem)
