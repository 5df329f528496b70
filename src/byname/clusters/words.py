"""Brown clusters of the words in tokenised text."""

import numpy as np

from byname.clusters.brown import BREAK, brown_paths
from byname.clusters.paths import WordClusters
from byname.kernels import Array
from byname.text.posts import BODY, Texts
from byname.text.tokens import LINE, Tokens
from byname.text.vocabulary import Vocabulary


def cluster_words(texts: Texts, tokens: Tokens, *, clusters: int = 1000, min_count: int = 10) -> WordClusters:
    """Cluster the folded words that occur `min_count` times or more outside quotations and signatures."""
    rows = tokens.rows[tokens.rows["zone"] == BODY]
    vocabulary = Vocabulary.of(texts, rows, min_count=min_count)
    paths = cluster_vocabulary(vocabulary, rows, clusters=clusters)
    # Two keys can be spelled alike; the commoner comes last here, and so keeps the spelling.
    words = vocabulary.words[::-1]
    return WordClusters(
        dict(zip(words, paths[::-1], strict=True)),
        dict(zip(words, vocabulary.counts[::-1].tolist(), strict=True)),
    )


def cluster_vocabulary(vocabulary: Vocabulary, rows: Array, *, clusters: int) -> list[str]:
    """The bit path of each word in a vocabulary of these TOKEN rows. No bigram reaches across lines."""
    stream = np.insert(vocabulary.ids(rows["key"]), np.flatnonzero(rows["gap"] == LINE), BREAK)
    paths = brown_paths(stream, clusters=clusters, min_count=1)
    return [paths[word] for word in range(len(vocabulary))]
