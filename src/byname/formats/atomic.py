"""Outputs that appear whole or not at all, and never in place of an input."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from byname.errors import BynameError
from byname.formats.sources import STANDARD_INPUT, Source, expand

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing(target: Source) -> Iterator[None]:
    """Tell a failure to write `target`, such as a full disk, in one line."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = "there is no room left on the disk" if error.errno in _NO_ROOM else error.strerror or error
        raise BynameError(f"cannot be written: {cause}", target) from None


@contextmanager
def replacing(target: Source) -> Iterator[Path]:
    """A path to write to, which replaces `target` if the block succeeds and is removed if it does not."""
    with writing(target):
        if Path(target).is_dir():
            raise BynameError("is a folder; name a file to write", target)
        if Path(target).exists() and not Path(target).is_file():
            yield Path(target)  # A device or a named pipe must not be replaced by a file.
            return
        final = Path(os.path.realpath(target))
        if final.exists() and not os.access(final, os.W_OK):
            raise BynameError("cannot be written: the file is read-only", target)
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".{final.name[:40]}.{secrets.token_hex(4)}.part")
        try:
            draft.touch(exist_ok=False)
            if final.exists():
                shutil.copymode(final, draft)
            yield draft
            sync(draft)
            draft.replace(final)
            sync(final.parent)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing_file(target: Source) -> Iterator[IO[bytes]]:
    """A binary file that replaces `target` if the block succeeds."""
    with replacing(target) as draft, draft.open("wb") as file:
        yield file


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    # Windows and some network file systems cannot do this for a folder.
    with suppress(*([OSError] if path.is_dir() else [])):
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def refuse_overwrite(output: Source | None, inputs: Iterable[Source | None]) -> None:
    """Stop if writing `output` would destroy one of `inputs`, under any name or link."""
    if output is None or not os.path.isfile(output):  # noqa: PTH113 - also for overlong names
        return
    if any(_holds(source, Path(output).stat()) for source in inputs if source):
        raise BynameError("is also an input, and would be overwritten; choose another output", output)


def _holds(source: Source, file: os.stat_result) -> bool:
    try:
        if str(source) == STANDARD_INPUT:
            return os.path.samestat(file, os.fstat(0))
        return any(os.path.samestat(file, path.stat()) for path in expand([source]))
    except (OSError, BynameError):
        return False  # An input that cannot be read is for its reader to report.
