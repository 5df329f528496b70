"""The `paths` file of Liang's wcluster: a bit path, a word and its count on each line, parted by tabs."""

import gzip
import re
import zlib
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from byname.errors import BynameError

_LINE = re.compile(r"([01]+)\t([^\t]+)\t(\d+)\s*")


class WordClusters(NamedTuple):
    """Each word's bit path, and how often it occurred."""

    paths: dict[str, str]
    counts: dict[str, int]


def read_paths(path: str | PathLike[str]) -> WordClusters:
    """Read a paths file, gzipped if its name ends in ".gz". Words are kept as the file spells them."""
    clusters = WordClusters({}, {})
    for number, line in enumerate(_lines(Path(path)), 1):
        if fields := _LINE.fullmatch(line):
            clusters.paths[fields[2]], clusters.counts[fields[2]] = fields[1], int(fields[3])
        elif line.strip():
            raise BynameError("expected a bit path, a word and a count, parted by tabs", path, number)
    if not clusters.paths:
        raise BynameError("there are no clusters in this file", path)
    return clusters


def format_paths(clusters: WordClusters) -> str:
    """The file's text: cluster by cluster, the commonest word first."""
    paths, counts = clusters
    words = sorted(paths, key=lambda word: (paths[word], -counts[word], word))
    return "".join(f"{paths[word]}\t{word}\t{counts[word]}\n" for word in words)


def _lines(path: Path) -> Iterator[str]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            yield from lines
    except UnicodeDecodeError:
        raise BynameError("this is not UTF-8 text", path) from None
    except (OSError, EOFError, zlib.error) as error:
        raise BynameError(getattr(error, "strerror", None) or str(error), path) from None
