"""The `paths` file of Liang's wcluster: a bit path, a word and its count on each line, parted by tabs."""

import re
from os import PathLike
from typing import NamedTuple

from byname.errors import BynameError
from byname.formats.sources import open_text

_LINE = re.compile(r"([01]+)\t([^\t]+)\t(\d+)\s*")


class WordClusters(NamedTuple):
    """Each word's bit path, and how often it occurred."""

    paths: dict[str, str]
    counts: dict[str, int]


def read_paths(path: str | PathLike[str]) -> WordClusters:
    """Read a paths file, compressed or not. Words are kept as the file spells them."""
    clusters = WordClusters({}, {})
    with open_text(path, "utf-8") as lines:
        for number, line in enumerate(lines, 1):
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
