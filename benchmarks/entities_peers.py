"""The taggers that byname's are compared with: CRFsuite with the usual hand-written features, and spaCy."""

import re
import tempfile
from collections import defaultdict
from pathlib import Path

import pycrfsuite

from byname.formats.conll import format_conll, spans_of
from byname.formats.messages import Message

TOKEN = re.compile(r"https?://\S+|[@#]?\w+(?:['’]\w+)?|\S")
LONGEST_NAME = 6


class NameLists:
    """Gazetteers as one dict from a lower-case name to its lists."""

    def __init__(self, folder: Path):
        self.lists = defaultdict(list)
        for path in sorted(folder.iterdir()):
            for name in set(path.read_text().lower().splitlines()):
                self.lists[name.strip()].append(path.stem)

    def marks(self, lower):
        """For each token, B- or I- and the list, for every name that covers it."""
        marks = [[] for _ in lower]
        for start in range(len(lower)):
            for end in range(start + 1, min(start + LONGEST_NAME, len(lower)) + 1):
                for name in self.lists.get(" ".join(lower[start:end]), ()):
                    for at in range(start, end):
                        marks[at].append(("B-" if at == start else "I-") + name)
        return marks


def shape(word):
    coded = "".join("X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word)
    return re.sub(r"(.)\1+", r"\1", coded)


def usual_features(words, lists=None, paths=None):
    """Word, lower case, shape, affixes of 1-3 and a window of two; then gazetteers and cluster prefixes."""
    lower, shapes = [word.lower() for word in words], [shape(word) for word in words]
    marks = lists.marks(lower) if lists else None
    rows = []
    for at, word in enumerate(words):
        row = ["bias", "w=" + word]
        for size in 1, 2, 3:
            row += f"p{size}={lower[at][:size]}", f"s{size}={lower[at][-size:]}"
        for offset in range(-2, 3):
            if not 0 <= at + offset < len(words):
                row.append(f"edge{offset}")
                continue
            row += f"l{offset}={lower[at + offset]}", f"sh{offset}={shapes[at + offset]}"
            if paths and abs(offset) < 2 and (path := paths.get(lower[at + offset])):
                row += [f"c{offset}:{bits}={path[:bits]}" for bits in (4, 8, 12, 16)]
        rows.append(row + marks[at] if marks else row)
    return rows


def filter_features(words, lists=None):
    """What FS-NER's five filters see, as the paper gave its CRF."""
    marks = lists.marks([word.lower() for word in words]) if lists else None
    rows = []
    for at, word in enumerate(words):
        row = ["bias", "term=" + word]
        row += [
            f"{offset}={words[at + offset]}"
            for offset in (-3, -2, -1, 1, 2, 3)
            if 0 <= at + offset < len(words)
        ]
        for size in 1, 2, 3:
            middle = max(len(word) - size, 0) // 2
            row += (
                f"p{size}={word[:size]}",
                f"i{size}={word[middle : middle + size]}",
                f"s{size}={word[-size:]}",
            )
        if word[:1].isupper() and word[1:] == word[1:].lower():
            row.append("noun")
        rows.append(row + list({mark[2:]: 0 for mark in marks[at]}) if marks else row)
    return rows


class Crf:
    """CRFsuite: L-BFGS for 100 iterations, on BIO tags."""

    def __init__(self, messages, features):
        self.features, self.tagger = features, pycrfsuite.Tagger()
        settings = {"c1": 0.05, "c2": 0.05, "max_iterations": 100, "feature.possible_transitions": True}
        trainer = pycrfsuite.Trainer(params=settings, verbose=False)
        for message in messages:
            lines = format_conll(message.tokens, message.spans).split("\n")[:-2]
            trainer.append(features(message.tokens), [line.rpartition("\t")[2] for line in lines])
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(f"{folder}/model")
            self.tagger.open(f"{folder}/model")

    def spans(self, message):
        return Message.of_tokens(
            message.tokens, spans_of(self.tagger.tag(self.features(message.tokens)))
        ).spans

    def decoding(self, texts):
        """A function that decodes these texts, with their features already extracted and converted."""
        items = [pycrfsuite.ItemSequence(self.features(TOKEN.findall(text))) for text in texts]
        return lambda: [self.tagger.tag(one) for one in items]

    def tag_raw(self, text):
        """The whole pipeline: raw text to spans."""
        found = list(TOKEN.finditer(text))
        tags = self.tagger.tag(self.features([token[0] for token in found]))
        return [(found[first].start(), found[stop - 1].end(), kind) for first, stop, kind in spans_of(tags)]


def spacy_ner(messages):
    """spaCy's default NER network after one short epoch: enough to time it, not to score it."""
    import spacy
    from spacy.training import Example

    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = [Example.from_dict(nlp.make_doc(one.text), {"entities": list(one.spans)}) for one in messages]
    nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples, 16):
        nlp.update(batch)
    return nlp
