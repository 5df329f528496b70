"""From labelled messages and optional resources to an entity model."""

from collections.abc import Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from byname.clusters.paths import WordClusters, read_paths
from byname.clusters.words import cluster_words
from byname.entities.fitting import Lessons, fit
from byname.entities.gazetteers import Gazetteers
from byname.entities.labels import Examples, half_rejoined, types_of
from byname.entities.weighted import WeightedModel
from byname.errors import BynameError
from byname.formats.messages import Message
from byname.progress import stage
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize

if TYPE_CHECKING:
    from byname.entities.encoder import Encoder

# About 150,000 tweets: a base-sized encoder reads them in a quarter of an hour on two cores.
TEACHER_TOKENS = 2_700_000
# Of a larger corpus this many bytes are sampled, which bounds memory and is plenty for clusters.
MOST_UNLABELLED = 100_000_000
# With fewer tokens than this for each cluster, clusters are noise.
TOKENS_A_CLUSTER = 2000
MOST_CLUSTERS = 1000
LEAST_CLUSTERED_USES = 5


def train_weighted(
    messages: Sequence[Message],
    *,
    gazetteers: Gazetteers,
    clusters: str | PathLike[str] | WordClusters | None = None,
    unlabelled: Iterable[pl.DataFrame] | None = None,
    teacher: "str | PathLike[str] | Encoder | None" = None,
    teacher_tokens: int = TEACHER_TOKENS,
    seed: int = 0,
) -> WeightedModel:
    """Gather what is known of words, fit weights, let the teacher tag more text, fit again, and compile."""
    if teacher is not None and unlabelled is None:
        raise BynameError("a teacher needs text to tag: give unlabelled posts too")
    types = types_of(messages)
    lessons = Lessons.of(Examples.of(half_rejoined(messages), types), len(types))
    if isinstance(clusters, str | PathLike):
        clusters = read_paths(clusters)
    if unlabelled is None:
        return fit(lessons, types, gazetteers=gazetteers, clusters=clusters, seed=seed).compile()

    encoder = _load_teacher(teacher) if isinstance(teacher, str | PathLike) else teacher
    texts = _sample(unlabelled)
    tokens = tokenize(texts)
    if not len(tokens.rows):
        raise BynameError("the unlabelled posts hold no text")
    if clusters is None:
        count = min(max(len(tokens.rows) // TOKENS_A_CLUSTER, 2), MOST_CLUSTERS)
        clusters = cluster_words(texts, tokens, clusters=count, min_count=LEAST_CLUSTERED_USES)
    fit_to = partial(
        fit, types=types, gazetteers=gazetteers, clusters=clusters, more_tokens=tokens.rows, seed=seed
    )
    first = fit_to(lessons)
    if encoder is None:
        return first.compile()
    from byname.entities.teacher import choose_posts, teach

    posts = choose_posts(texts, tokens, teacher_tokens)
    return fit_to(teach(encoder, first, Examples.of(messages, types), lessons, posts, seed)).compile()


def _load_teacher(name: str | PathLike[str]) -> "Encoder":
    if not (find_spec("torch") and find_spec("transformers")):
        raise BynameError("a teacher needs torch and transformers: pip install 'byname[teacher]'")
    from byname.entities.encoder import Encoder

    return Encoder(str(name))


def _sample(frames: Iterable[pl.DataFrame]) -> Texts:
    """The posts' texts. Each time they pass the limit half are dropped, and later ones thinned alike."""
    random, share, size = np.random.default_rng(0), 1.0, 0
    kept = [pl.Series([], dtype=pl.String)]
    with stage("Reading unlabelled posts") as advance:
        for frame in frames:
            kept.append(frame["text"].filter(random.random(frame.height) < share))
            size += int(kept[-1].str.len_bytes().sum())
            if size > MOST_UNLABELLED:
                kept = [part.filter(random.random(len(part)) < 0.5) for part in kept]
                share, size = share / 2, sum(int(part.str.len_bytes().sum()) for part in kept)
            advance(frame.height)
    return Texts.from_series(pl.concat(kept))
