"""What happens to a bad record: it stops the run, or is counted, saved and skipped."""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from byname.errors import BynameError
from byname.formats.atomic import replacing_file, writing


class Rejects:
    def __init__(self, stack: ExitStack, *, skip: bool, path: Path | None) -> None:
        self._stack, self._skip, self._path = stack, skip, path
        self._file: IO[bytes] | None = None
        self.count = 0
        self.first = ""

    def refuse(self, source: str, line: int, problem: str, record: object) -> None:
        if not self._skip:
            raise BynameError(problem, source, line)
        self.count += 1
        self.first = self.first or f"{source}:{line}: {problem}"
        if self._path is not None:
            self._file = self._file or self._stack.enter_context(replacing_file(self._path))
            entry = {"file": source, "line": line, "problem": problem, "record": record}
            with writing(self._path):
                self._file.write(json.dumps(entry, default=str).encode() + b"\n")


@contextmanager
def collect_rejects(*, skip: bool, path: Path | None) -> Iterator[Rejects]:
    """Handle a run's bad records, and say at its end how many there were."""
    with ExitStack() as stack:
        rejects = Rejects(stack, skip=skip, path=path)
        yield rejects
    if rejects.count:
        records = "1 bad record" if rejects.count == 1 else f"{rejects.count:,} bad records"
        saved = f", saved in {path}" if path else ""
        logging.getLogger("byname").warning("Skipped %s%s. The first: %s", records, saved, rejects.first)
