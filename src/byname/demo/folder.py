"""The demo's folder. A record of what the demo wrote tells its own files from the user's."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from byname.demo import CATALOG, FORUM, NOTICE
from byname.errors import BynameError
from byname.formats.atomic import replacing_file
from byname.tagging.folder import MANIFEST, check_destination

MODEL = "model"
REPORT = "report.html"

_COPIED = (FORUM, CATALOG, NOTICE)
_WRITTEN = (*(path.name for path in _COPIED), f"{MODEL}/{MANIFEST}", REPORT)
_RECORD = ".written"


def check(folder: Path) -> None:
    """Refuse a folder in which the demo would replace a file that it did not write, or that has changed."""
    if folder.exists() and not folder.is_dir():
        raise BynameError("is a file; name a folder for the demo with -o", folder)
    record = folder / _RECORD
    own = record.read_bytes().split() if record.is_file() else []
    for path in (folder / name for name in _WRITTEN):
        if path.is_symlink() or (path.exists() and not (path.is_file() and _digest(path) in own)):
            raise BynameError("the demo would overwrite this; move it, or name another folder with -o", path)
    if folder.exists():
        check_destination(folder / MODEL)


@contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Copy the forum and catalog to the folder, and record them with whatever the block adds."""
    check(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for source in _COPIED:
            with replacing_file(folder / source.name) as copy:
                copy.write(source.read_bytes())
        yield
    finally:
        with replacing_file(folder / _RECORD) as record:
            paths = (folder / name for name in _WRITTEN)
            record.writelines(_digest(path) + b"\n" for path in paths if path.is_file())


def _digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()
