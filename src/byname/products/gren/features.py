"""The features of Table 3.4, and the training of the CRF on them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from byname.errors import BynameError
from byname.kernels import Array
from byname.products.gren.candidates import Candidates
from byname.products.gren.corpus import Clustering
from byname.products.gren.examples import Examples
from byname.products.gren.recogniser import (
    EDGE,
    FIRST_SHAPE,
    FIRST_WORD,
    LABELS,
    REACH,
    UNKNOWN_WORD,
    WINDOW,
    Lexicon,
    Recogniser,
    spelling_keys,
)
from byname.sequence.training import Sequences, train
from byname.text.posts import Texts
from byname.text.tokens import FIRST_UPPER, HAS_DIGIT, HAS_LOWER, HAS_UPPER

FEATURES = ("L1", "L2", "G1", "G2", "N1", "N2")
DEFAULT_FEATURES = ("L1", "G2", "N1", "N2")  # The thesis does best without L2, and G1 needs an extra.
PREFIXES = (4, 6, 10, 20)

EPOCHS = 6
# A name's own spelling predicts every training label. Hiding features makes the others learn too.
DROPOUT = 0.5


class _Attribute(NamedTuple):
    """Something known of some of the lexicon's entries. Each value, at each place, is a feature."""

    entries: Array
    values: Array
    places: Sequence[int] = range(WINDOW)


def checked_features(features: str | Iterable[str]) -> frozenset[str]:
    """The chosen features, given as names or as "L1,G2". Fails now rather than after the slow stages."""
    names = features.replace(",", " ").split() if isinstance(features, str) else features
    chosen = frozenset(name.strip().upper() for name in names)
    if not chosen or not chosen <= set(FEATURES):
        given = ", ".join(sorted(chosen)) or "none"
        raise BynameError(f"GREN's features are one or more of {', '.join(FEATURES)}; got {given}")
    if "G1" in chosen:
        parts_of_speech([])
    return chosen


def parts_of_speech(words: list[str]) -> list[str]:
    """Penn Treebank tags from TextBlob's tagger, which goes by lexicon and suffix and so can be tabulated."""
    try:
        from textblob.en import parser
    except ImportError:
        raise BynameError("feature G1 needs a part-of-speech tagger: pip install 'byname[pos]'") from None
    return [tag for _, tag in parser.find_tags(words)]


def train_recogniser(
    texts: Texts,
    rows: Array,
    examples: Examples,
    candidates: Candidates,
    clustering: Clustering,
    features: Collection[str],
) -> Recogniser:
    """Fit the CRF to examples in the rewritten TOKEN `rows`, and sum its weights entry by entry."""
    spellings, counts = np.unique(
        spelling_keys(texts.data, rows.take(examples.positions)), return_counts=True
    )
    names = candidates.phrases.keys
    words = np.concatenate([names, np.setdiff1d(clustering.vocabulary.keys, names)])
    lexicon = Lexicon(words, spellings[(counts > 1) & ("L1" in features)])
    starts, ids = _bundle(_attributes(lexicon, candidates, clustering, features), lexicon.size)
    ones = np.ones(len(ids), np.float32)
    sentences = Sequences(
        examples.bounds, lexicon.look_up(texts, rows, examples.positions), starts, ids, ones
    )
    chain = train(
        sentences,
        examples.labels,
        n_labels=LABELS,
        n_features=int(ids.max()) + 1,
        epochs=EPOCHS,
        dropout=DROPOUT,
    )
    summed = chain.scores(Sequences.flat(ids, starts, np.array([0, len(starts) - 1])))
    return Recogniser(lexicon, np.ascontiguousarray(summed), np.ascontiguousarray(chain.transitions))


def _attributes(
    lexicon: Lexicon, candidates: Candidates, clustering: Clustering, features: Collection[str]
) -> Iterator[_Attribute]:
    shapes = np.arange(FIRST_WORD - FIRST_SHAPE)
    names = FIRST_WORD + np.arange(len(candidates.names))
    words = np.append(FIRST_WORD + np.arange(len(lexicon.words)), UNKNOWN_WORD)
    clustered = lexicon.entries(clustering.vocabulary.keys)
    yield _Attribute(FIRST_SHAPE + shapes, np.zeros_like(shapes), [REACH])  # The bias.
    if "L1" in features:
        known = np.append(np.arange(FIRST_WORD, lexicon.size), EDGE)
        yield _Attribute(known, known)
    if "L2" in features:
        for flag in _surface_flags(shapes):
            yield _Attribute(FIRST_SHAPE + shapes, flag, [REACH])
    if "G1" in features:
        spelled = dict(zip(clustered.tolist(), clustering.vocabulary.words, strict=True))
        spelled |= zip(names.tolist(), (name.replace(" ", "_") for name in candidates.names), strict=True)
        yield _Attribute(np.array(list(spelled)), np.array(parts_of_speech(list(spelled.values()))))
    if "G2" in features:
        for size in PREFIXES:
            yield _Attribute(clustered, np.array([path[:size] for path in clustering.paths]), [REACH])
    if "N1" in features:
        yield _Attribute(words, np.isin(words, names))
    if "N2" in features:
        yield _Attribute(words, np.pad(1 + candidates.follows_many_brands(), (0, len(words) - len(names))))


def _surface_flags(shapes: Array) -> list[Array]:
    """Initial capital, all capitals, any capital, all digits, digits and letters."""
    first, upper, lower, digit = (shapes & bit > 0 for bit in (FIRST_UPPER, HAS_UPPER, HAS_LOWER, HAS_DIGIT))
    return [first, upper & ~lower, upper, digit & ~(upper | lower), digit & (upper | lower)]


def _bundle(attributes: Iterable[_Attribute], entries: int) -> tuple[Array, Array]:
    """Number the features: those of an entry at a place are `ids[starts[row]:starts[row + 1]]`."""
    rows, ids, count = [], [], 0
    for attribute in attributes:
        distinct, values = np.unique(attribute.values, return_inverse=True)
        for place in attribute.places:
            rows.append(attribute.entries * WINDOW + place)
            ids.append(count + values)
            count += len(distinct)
    order = np.argsort(np.concatenate(rows), kind="stable")
    starts = np.searchsorted(np.concatenate(rows)[order], np.arange(entries * WINDOW + 1))
    return starts, np.concatenate(ids)[order]
