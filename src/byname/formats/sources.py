"""From a path to text: folders, standard input, decompression and decoding."""

import codecs
import io
import os
import select
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np

from byname.errors import BynameError
from byname.text.posts import SURROGATE

Source = str | PathLike[str]

STANDARD_INPUT = "-"
# Enough to spread a batch's fixed costs, and little enough to stay in the processor's cache.
BLOCK_BYTES = 2 << 20
# Far above any real record, yet a file with no line breaks is refused before it fills the memory.
MAX_LINE_BYTES = 64_000_000
# For what must be read whole. A workbook with a full sheet of forum posts unpacks to about half of this.
MAX_WHOLE_BYTES = 1_000_000_000

COMPRESSED_SUFFIXES = (".gz", ".zst", ".zstd")
FORMAT_OF_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",
    ".ods": "xlsx",
    ".txt": "text",
    ".conll": "conll",
}

_NOT_DATA = ("readme", "license", "byname-skipped")
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # A frame, or the index that pzstd writes first.
_ZSTD_WINDOW_LOG = 31  # Reddit's dumps are written with --long=31.
# Ordinary ASCII can pass for any of these.
_SEVEN_BIT = ("hz", "utf-7", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_MARK = "byname.mark"
codecs.register_error(_MARK, lambda error: ("\udcff", cast(UnicodeDecodeError, error).end))


class Block(NamedTuple):
    """Whole lines in UTF-8, and the number of the first."""

    line: int
    data: bytes

    @property
    def text(self) -> str:
        """Bad bytes become lone surrogates, so that `undecoded` refuses only the records that hold them."""
        return self.data.decode(errors="surrogateescape")


def name_of(path: Source) -> str:
    """What messages call this input."""
    return "standard input" if path == STANDARD_INPUT or path == Path(STANDARD_INPUT) else str(path)


def format_of(path: Source) -> str | None:
    """The format that a file's extension names, looking through `.gz` and `.zst`."""
    name = Path(Path(path).name.lower())
    return FORMAT_OF_SUFFIX.get(Path(name.stem).suffix if name.suffix in COMPRESSED_SUFFIXES else name.suffix)


def expand(paths: Iterable[Source]) -> list[Path]:
    """The files meant by `paths`: a folder stands for the data files under it, in order of name."""
    files: list[Path] = []
    for path in map(Path, paths):
        if str(path) != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110 - also for overlong names
            raise BynameError("no such file or folder", path)
        if not path.is_dir():
            files.append(path)
        elif inside := [file for file in sorted(path.rglob("*")) if _is_data(file, path)]:
            files += inside
        else:
            raise BynameError(f"this folder holds no file ending in {', '.join(FORMAT_OF_SUFFIX)}", path)
    return files


def _is_data(file: Path, folder: Path) -> bool:
    # Hidden files, Excel's lock files, and the markers that Spark and macOS leave beside data.
    hidden = any(part.startswith((".", "~$", "_temporary", "__")) for part in file.relative_to(folder).parts)
    known = format_of(file) is not None or file.suffix.lower() in COMPRESSED_SUFFIXES
    return known and not hidden and file.stem.lower() not in _NOT_DATA and file.is_file()


def zstd() -> Any:
    """The standard library's Zstandard module, or its backport."""
    from importlib import import_module

    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def read_bytes(path: Source) -> Iterator[bytes]:
    """A file's bytes in pieces, decompressed. From a pipe, each piece is whatever has arrived."""
    damage: tuple[Any, ...] = (EOFError,)
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if str(path) == STANDARD_INPUT else None
            file = file or stack.enter_context(Path(path).open("rb"))
            if not hasattr(file, "peek"):
                file = io.BufferedReader(file)
            magic = file.peek(4)
            if magic.startswith(_GZIP_MAGIC):
                from isal import igzip, isal_zlib

                damage += (isal_zlib.error, igzip.BadGzipFile)
                file = stack.enter_context(igzip.IGzipFile(fileobj=file))
            elif magic.startswith(_ZSTD_MAGIC):
                damage += (zstd().ZstdError,)
                window = {zstd().DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
                file = stack.enter_context(zstd().ZstdFile(file, options=window))
            elif _is_live(file):
                yield from iter(lambda: _arrived(file), b"")
                return
            yield from iter(lambda: file.read(BLOCK_BYTES), b"")
    except damage as error:
        raise BynameError(f"the compressed file is cut short or damaged ({error})", name_of(path)) from None
    except OSError as error:
        raise BynameError(f"cannot be read: {error.strerror or error}", name_of(path)) from None


def _is_live(file: IO[bytes]) -> bool:
    try:
        return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except io.UnsupportedOperation:
        return False


def _arrived(pipe: io.BufferedReader) -> bytes:
    """Wait for some bytes, then take all that follow without a pause, so batches grow with the flow."""
    data = bytearray(pipe.read1(BLOCK_BYTES))
    # A writer that filled the pipe is blocked, not idle, and needs a moment to fill it again.
    while data and len(data) < BLOCK_BYTES and os.name == "posix":
        ready = select.select([pipe], [], [], 0.002 if len(data) >= select.PIPE_BUF else 0)[0]
        if not ready or not (more := pipe.read1(BLOCK_BYTES)):
            break
        data += more
    return bytes(data)


def read_utf8(path: Source, encoding: str | None = None) -> Iterator[bytes]:
    """A text file in pieces of UTF-8, line ends untouched. Bytes that its encoding forbids stay invalid."""
    pieces = read_bytes(path)
    head = next(pieces, b"")
    codec = _codec(encoding or _detect(head, path))
    pieces = chain([head], pieces)
    if codec not in ("utf-8", "utf-8-sig"):
        pieces = (text.encode(errors="surrogateescape") for text in codecs.iterdecode(pieces, codec, _MARK))
    try:
        yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
        yield from pieces
    except UnicodeError as error:
        raise BynameError(
            f"is not {codec} ({error}); name its encoding with --encoding", name_of(path)
        ) from None


def _detect(head: bytes, path: Source) -> str:
    import chardet

    # In JSON, which is Unicode by definition, or amid sound UTF-8, a stray byte is only one bad record.
    is_unicode = format_of(path) in ("json", "jsonl") or _is_mostly_utf8(head)
    found = chardet.detect(
        head,
        max_bytes=BLOCK_BYTES,
        include_encodings=_UNICODE if is_unicode else None,
        exclude_encodings=_SEVEN_BIT,
        no_match_encoding=None,
    )["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)


def _is_mostly_utf8(data: bytes) -> bool:
    """Whether no more of the characters beyond ASCII are broken than sound. In legacy text, most are."""
    sound = data.decode(errors="ignore")
    broken = len(data.decode(errors="replace")) - len(sound)
    return broken <= len(sound) - len(sound.encode("ascii", "ignore"))


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise BynameError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from None


def undecoded(text: str) -> str | None:
    """The problem, if `text` came from bytes that its file's encoding does not allow."""
    if text.isascii() or not SURROGATE.search(text):
        return None
    return "some bytes here do not fit the file's encoding; name the right one with --encoding"


def count_lines(text: str | bytes) -> int:
    """The number of line ends, of any of the three kinds."""
    data = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    return count(data, b"\n") + (count(data, b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def count(data: bytes, byte: bytes) -> int:
    """`data.count(byte)`, several times faster on a block."""
    if len(data) < 1 << 12:
        return data.count(byte)
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Unlike `str.splitlines`, this leaves U+2028 and its kin inside a line."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def whole_lines(pieces: Iterable[bytes], path: Source) -> Iterator[Block]:
    """Cut pieces of text at line ends."""
    line, held = 1, bytearray()
    for piece in pieces:
        # A final CR may be half of a CRLF, so it waits for the next piece.
        cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        if cut:
            data = b"".join([held, memoryview(piece)[:cut]])
            yield Block(line, data)
            line += count_lines(data)
            held.clear()
        held += piece[cut:]
        if len(held) > MAX_LINE_BYTES:
            raise BynameError(
                f"this line is longer than the limit of {MAX_LINE_BYTES:,} bytes", name_of(path), line
            )
    if held:
        yield Block(line, bytes(held))


@contextmanager
def open_text(path: Source, encoding: str | None = None) -> Iterator[Iterator[str]]:
    """A text file's lines, each ending in `\\n`, whatever its compression, encoding and line ends.

    The path `-` is standard input.
    """

    def lines(blocks: Iterable[Block]) -> Iterator[str]:
        for block in blocks:
            for number, line in enumerate(split_lines(block.text), block.line):
                if problem := undecoded(line):
                    raise BynameError(problem, name_of(path), number)
                yield line + "\n"

    yield lines(whole_lines(read_utf8(path, encoding), path))


def seekable(path: Path) -> Path | io.BytesIO:
    """Parquet and workbooks are read from the end, so a pipe or a compressed copy is first read whole."""
    if path.is_file() and path.suffix.lower() not in COMPRESSED_SUFFIXES:
        return path
    whole = io.BytesIO()
    for piece in read_bytes(path):
        whole.write(piece)
        check_whole(whole.tell(), path)
    whole.seek(0)
    return whole


def check_whole(size: int, path: Source) -> None:
    """Refuse a file that must be read whole, and unpacks to too many bytes for that."""
    if size > MAX_WHOLE_BYTES:
        problem = f"unpacks to more than the limit of {MAX_WHOLE_BYTES:,} bytes"
        raise BynameError(f"{problem}; give it as CSV, or as a plain .parquet file", name_of(path))


def first_line(error: BaseException) -> str:
    """What a library says of a file, cut to fit a one-line message."""
    return str(error).partition("\n")[0]
