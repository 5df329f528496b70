"""From a path to text: folders, standard input, decompression and decoding."""

import codecs
import io
import os
import re
import select
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

from byname.errors import BynameError

Source = str | PathLike[str]

STANDARD_INPUT = "-"
# Enough to spread a batch's fixed costs, and little enough to stay in the processor's cache.
BLOCK_BYTES = 2 << 20
# Far above any real record, yet a file with no line breaks is refused before it fills the memory.
MAX_LINE_CHARACTERS = 64_000_000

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

_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # A frame, or the index that pzstd writes first.
_ZSTD_WINDOW_LOG = 31  # Reddit's dumps are written with --long=31.
# Ordinary ASCII can pass for any of these.
_SEVEN_BIT = ("hz", "utf-7", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")
_UNDECODED = re.compile("[\ud800-\udfff]")


class Block(NamedTuple):
    """Whole lines of text, and the number of the first."""

    line: int
    text: str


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
    return known and not hidden and file.stem.lower() not in ("readme", "license") and file.is_file()


def zstd() -> Any:
    """The standard library's Zstandard module, or its backport."""
    from importlib import import_module

    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def read_bytes(path: Source) -> Iterator[bytes]:
    """A file's bytes in pieces, decompressed. From a pipe, each piece is whatever has arrived."""
    damage: tuple[type[Exception], ...] = (EOFError,)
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


def _mark_undecoded(error: UnicodeError) -> tuple[str, int]:
    """Keep bad bytes as lone surrogates, so that only the record that holds them is refused."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("byname.mark", _mark_undecoded)


def read_text(path: Source, encoding: str | None = None) -> Iterator[str]:
    """A file's text in pieces, line ends untouched. Check records with `undecoded`."""
    decoder = None
    for data in read_bytes(path):
        if decoder is None:
            decoder = _decoder(encoding or _detect(data))
            text = decoder.decode(data).removeprefix("\ufeff")
        else:
            text = decoder.decode(data)
        if text:
            yield text
    if decoder and (rest := decoder.decode(b"", final=True)):
        yield rest


def _detect(head: bytes) -> str:
    import chardet

    found = chardet.detect(head, max_bytes=len(head), exclude_encodings=_SEVEN_BIT)["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding).decode(encoding)
        return codecs.getincrementaldecoder(encoding)("byname.mark")
    except LookupError:
        raise BynameError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from None


def undecoded(text: str) -> str | None:
    """The problem, if `text` came from bytes that its file's encoding does not allow."""
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        byte = ord(text[error.start]) & 0xFF
        return f"byte 0x{byte:02x} does not fit the file's encoding; name the right one with --encoding"
    return None


def mend(text: str) -> str:
    """Replace each half of an emoji with U+FFFD, which keeps offsets."""
    return _UNDECODED.sub("\ufffd", text)


def count_lines(text: str) -> int:
    """The number of line ends, of any of the three kinds."""
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Unlike `str.splitlines`, this leaves U+2028 and its kin inside a line."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def whole_lines(pieces: Iterable[str], path: Source) -> Iterator[Block]:
    """Cut pieces of text at line ends."""
    line, held, size = 1, list[str](), 0
    for piece in pieces:
        # A final CR may be half of a CRLF, so it waits for the next piece.
        cut = piece.rfind("\n") + 1 or piece.rfind("\r", 0, -1) + 1
        size += len(piece) if not cut else 0
        if size > MAX_LINE_CHARACTERS:
            problem = f"this line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
            raise BynameError(problem, name_of(path), line)
        if cut:
            text = "".join([*held, piece[:cut]])
            yield Block(line, text)
            line += count_lines(text)
            held, size = [], len(piece) - cut
        held.append(piece[cut:])
    if size:
        yield Block(line, "".join(held))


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

    yield lines(whole_lines(read_text(path, encoding), path))
