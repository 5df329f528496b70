"""A forum as GREN reads it, and the thesis's thresholds scaled to its size."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import polars as pl

from byname.clusters.words import cluster_vocabulary
from byname.kernels import Array
from byname.products.forum import Forum, body_of
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import Tokens
from byname.text.vocabulary import Vocabulary

THESIS_POSTS = 1_000_000
THESIS_THRESHOLD = 10  # Users of a candidate name, and uses of a clustered word.
THESIS_CLUSTERS = 1000
# On a small forum. With more words to a cluster, verbs join the model words; with fewer, variations do not.
WORDS_PER_CLUSTER = 4


@dataclass(frozen=True)
class Corpus:
    """Each thread's title, then the posts without their quotations and signatures."""

    texts: Texts
    tokens: Tokens
    titles: int
    """How many of the texts are titles: text `t` is the title of thread `t`, empty if it has none."""
    threads: Array
    users: Array

    @staticmethod
    def of(forum: Forum) -> "Corpus":
        openings = np.unique(forum.threads, return_index=True)[1]
        posts = forum.posts
        titles = (
            posts["title"].gather(openings) if "title" in posts.columns else pl.Series([""] * len(openings))
        )
        texts = Texts.from_series(pl.concat([titles, posts["text"]]))
        tokens = tokenize(texts)
        forum.signatures.mark(tokens)
        return Corpus(
            texts,
            body_of(tokens),
            len(openings),
            np.concatenate([forum.threads[openings], forum.threads]),
            np.concatenate([forum.users[openings], forum.users]),
        )

    @property
    def threshold(self) -> int:
        """The thesis's 10 for a million posts, falling with the square root of the size to 2."""
        scaled = round(THESIS_THRESHOLD * sqrt((self.texts.size - self.titles) / THESIS_POSTS))
        return min(max(scaled, 2), THESIS_THRESHOLD)

    def cluster(self, rows: Array) -> "Clustering":
        """Brown clusters of these TOKEN rows: the corpus's own, or those of its rewritten sentences."""
        vocabulary = Vocabulary.of(self.texts, rows, min_count=self.threshold)
        clusters = min(max(len(vocabulary) // WORDS_PER_CLUSTER, 2), THESIS_CLUSTERS)
        return Clustering(vocabulary, cluster_vocabulary(vocabulary, rows, clusters=clusters))


@dataclass(frozen=True)
class Clustering:
    vocabulary: Vocabulary
    paths: list[str]
    """The bit path of each word of the vocabulary."""

    def numbers(self, keys: Array) -> Array:
        """The number of each token key's cluster, or -1 for a word too rare to have one."""
        numbers = np.unique(self.paths, return_inverse=True)[1]
        return np.asarray(np.append(numbers, -1).astype(np.int32)[self.vocabulary.ids(keys)])
