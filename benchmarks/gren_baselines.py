"""The thesis's three baselines. The CRFs learn from GREN's sentences and link through its name lists."""

from itertools import pairwise

import numpy as np

from byname.products.gren.features import PREFIXES, parts_of_speech
from byname.products.gren.recogniser import YES
from byname.sequence.training import Sequences, train
from byname.sequence.viterbi import Transitions, decode
from byname.text.keys import find_all
from byname.text.phrases import Phrases, span_keys
from byname.text.posts import BODY, Mention, Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import SENTENCE

OUT, BEGIN, INSIDE, LAST, UNIT = range(5)  # The thesis has no UNIT, but here "note8" is one token.
WINDOW = range(-2, 3)


def surface(word):
    letters, digits = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    return word[0].isupper(), word.isupper(), word != word.lower(), word.isdigit(), letters and digits


def gren_nc_features(work):
    """Table 3.4 without N1 and N2, on sentences that are not rewritten."""
    paths = dict(zip(work.clustering.vocabulary.words, work.clustering.paths, strict=True))

    def features(words):
        padded, tags = ["", "", *words, "", ""], ["", "", *parts_of_speech(words), "", ""]
        for at, word in enumerate(words, 2):
            yield [
                *(("word", k, padded[at + k]) for k in WINDOW),
                *(("lower", k, padded[at + k].lower()) for k in WINDOW),
                *(("surface", *flag) for flag in enumerate(surface(word))),
                *(("tag", k, tags[at + k]) for k in WINDOW),
                *(("path", size, paths.get(word.lower(), "")[:size]) for size in PREFIXES),
            ]

    return features


def shape(word):
    classes = ["X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word]
    return "".join(this for before, this in pairwise(["", *classes]) if this != before)


def standard_features(words):
    """What Stanford NER commonly uses: words, affixes, shapes, and the words nearby on either side."""
    padded = ["", *words, ""]
    shapes = [shape(word) for word in padded]
    for at, word in enumerate(words, 1):
        yield [
            "bias",
            *(("word", k, padded[at + k]) for k in (-1, 0, 1)),
            *(("shape", k, shapes[at + k]) for k in (-1, 0, 1)),
            ("shapes", *shapes[at - 1 : at + 2]),
            *(("prefix", word[:size]) for size in range(1, min(len(word), 6) + 1)),
            *(("suffix", word[-size:]) for size in range(1, min(len(word), 6) + 1)),
            *(("left", near) for near in padded[max(at - 4, 1) : at]),
            *(("right", near) for near in padded[at + 1 : at + 5]),
        ]


class SpanTagger:
    """Turns a subclass's token spans and product numbers into mentions."""

    def __init__(self, model):
        self.model = model

    def tag(self, text):
        texts = Texts.one(text)
        tokens = tokenize(texts)
        self.model.signatures.mark(tokens)
        mentions = []
        for first, last, product in self.spans(texts, tokens):
            if tokens.rows["zone"][first] == BODY:
                start = len(texts.between(0, tokens.rows["start"][first]))
                end = len(texts.between(0, tokens.rows["end"][last - 1]))
                name = self.model.labels[product] if product >= 0 else None
                mentions.append(Mention(start, end, text[start:end], 1.0, name))
        return mentions


class LexicalLookup(SpanTagger):
    """The positive names, wherever they stand."""

    def __init__(self, model):
        super().__init__(model)
        positive = np.flatnonzero(model.candidates.labels == YES)
        self.phrases = Phrases.of(model.candidates.spelled[name] for name in positive)
        self.products = model.candidates.products[positive]

    def spans(self, texts, tokens):
        matches = self.phrases.match_longest(tokens)
        return zip(matches["first"], matches["last"], self.products[matches["phrase"]], strict=True)


class TokenCrf(SpanTagger):
    """A CRF that has to find the boundaries of names itself."""

    def __init__(self, model, work, features):
        super().__init__(model)
        self.features, self.numbers = features, {}
        rows, examples = work.corpus.tokens.rows, work.examples
        units = work.rewritten.rows[examples.positions]
        firsts, lasts = (
            np.searchsorted(rows["start"], units["start"]),
            np.searchsorted(rows["start"], units["end"]),
        )
        labels = np.full(len(rows), OUT)
        for first, last in zip(firsts[examples.labels == YES], lasts[examples.labels == YES], strict=True):
            labels[first:last] = (
                [UNIT] if last == first + 1 else [BEGIN, *[INSIDE] * (last - first - 2), LAST]
            )
        sentences = [slice(firsts[start], lasts[end - 1]) for start, end in pairwise(examples.bounds)]
        sequences = self.describe(work.corpus.texts, rows, sentences, learning=True)
        wanted = np.concatenate([labels[sentence] for sentence in sentences])
        self.chain = train(sequences, wanted, n_labels=UNIT + 1, n_features=len(self.numbers))

    def describe(self, texts, rows, sentences, learning=False):
        ids, starts, bounds, numbers = [], [0], [0], self.numbers
        for sentence in sentences:
            words = [texts.between(*span) for span in rows[sentence][["start", "end"]].tolist()]
            for features in self.features(words):
                ids += [numbers.setdefault(f, len(numbers)) for f in features if learning or f in numbers]
                starts.append(len(ids))
            bounds.append(len(starts) - 1)
        return Sequences.flat(np.array(ids, np.int32), np.array(starts), np.array(bounds))

    def spans(self, texts, tokens):
        rows, names = tokens.rows, self.model.candidates
        cuts = [*np.flatnonzero(rows["gap"] >= SENTENCE), len(rows)]
        sequences = self.describe(texts, rows, [slice(*pair) for pair in pairwise(cuts)])
        labels, _ = decode(
            self.chain.scores(sequences), sequences.bounds, Transitions.of(self.chain.transitions)
        )
        opens = np.isin(labels, (BEGIN, UNIT)) | np.isin(np.append(OUT, labels)[:-1], (OUT, LAST, UNIT))
        firsts = np.flatnonzero((labels != OUT) & opens)
        lasts = np.flatnonzero((labels != OUT) & np.append(opens | (labels == OUT), True)[1:]) + 1
        found = find_all(names.phrases.table, span_keys(rows, firsts, lasts))
        return zip(firsts, lasts, np.append(names.products, -1)[found], strict=True)
