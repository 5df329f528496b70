"""The distinct words of a corpus, most frequent first."""

from dataclasses import dataclass
from html import unescape

import numpy as np

from byname.kernels import Array
from byname.text.folding import fold
from byname.text.keys import find_all, key_table
from byname.text.posts import Texts
from byname.text.tokens import HASHTAG, URL


@dataclass(frozen=True)
class Vocabulary:
    """Word `i` has the token key `keys[i]`, occurs `counts[i]` times, and is `words[i]` when folded."""

    keys: Array
    counts: Array
    words: list[str]
    table: Array

    @staticmethod
    def of(texts: Texts, rows: Array, *, min_count: int = 1) -> "Vocabulary":
        """Count the TOKEN `rows` that were found in `texts`."""
        keys, counts = np.unique(rows["key"], return_counts=True)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
        table = key_table(keys[order])
        examples = np.zeros(len(order) + 1, np.int64)  # The spare last place takes the rare words' -1.
        examples[find_all(table, rows["key"])[::-1]] = np.arange(len(rows))[::-1]
        spans = rows[examples[:-1]][["start", "end", "kind"]].tolist()
        words = [_spell(texts.between(start, end), kind) for start, end, kind in spans]
        return Vocabulary(keys[order], counts[order], words, table)

    def __len__(self) -> int:
        return len(self.keys)

    def ids(self, keys: Array) -> Array:
        """The number of each token key's word, or -1, as int32."""
        return find_all(self.table, keys)


def _spell(written: str, kind: int) -> str:
    if kind == URL:
        return "<url>"
    return (
        "".join(fold(unescape(written[1:].replace("_", "") if kind == HASHTAG else written)).split())
        or written
    )
