"""`nlp.add_pipe("byname", config={"model": "phones.model"})`.

spaCy imports this module whenever it builds any pipeline, so Numba and Polars are imported only on use.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

import msgspec
from spacy.language import Language
from spacy.tokens import Doc, Span, Token

import byname

if TYPE_CHECKING:
    from byname import Mention, Model

PRODUCT = "PRODUCT"
"""The label that spaCy's own pipelines give to products."""


class Component:
    """Sets a model's mentions as entities. Other entities stay unless they overlap one."""

    def __init__(self, path: str | None, threshold: float | None) -> None:
        self.threshold = threshold
        self._path = Path(path).absolute() if path else None
        self._model: Model | None = None

    @property
    def tagger(self) -> "Model":
        """Opened on first use: a saved pipeline has its own copy, and the configured folder may be gone.

        It is not called `model`, which spaCy reads from every component while it builds a pipeline.
        """
        if self._model is None:
            if self._path is None:
                raise byname.BynameError('the component needs a model: add config={"model": FOLDER}')
            self._model = byname.load(self._path)
        return self._model

    @tagger.setter
    def tagger(self, model: "Model") -> None:
        self._model = model

    def __call__(self, doc: Doc) -> Doc:
        title, board, time = map(doc.user_data.get, ("title", "board", "time"))
        mentions = self.tagger.tag(doc.text, title=title, board=board, time=time, threshold=self.threshold)
        if not mentions:
            return doc
        _split_tokens(doc, [edge for mention in mentions for edge in (mention.start, mention.end)])
        entities = [_entity(doc, mention) for mention in mentions]
        taken = {token.i for entity in entities for token in entity}
        others = [entity for entity in doc.ents if taken.isdisjoint(range(entity.start, entity.end))]
        doc.set_ents([*others, *entities])
        return doc

    def to_disk(self, path: str | PathLike[str], *, exclude: Iterable[str] = ()) -> None:
        self.tagger.save(path)

    def from_disk(self, path: str | PathLike[str], *, exclude: Iterable[str] = ()) -> Self:
        self.tagger = byname.load(path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            return msgspec.msgpack.encode({path.name: path.read_bytes() for path in Path(folder).iterdir()})

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with TemporaryDirectory() as folder:
            for name, data in msgspec.msgpack.decode(content, type=dict[str, bytes]).items():
                Path(folder, Path(name).name).write_bytes(data)
            return self.from_disk(folder)


@Language.factory(
    "byname",
    default_config={"model": None, "threshold": None},
    assigns=["doc.ents", "token.ent_type", "token.ent_iob", "token.ent_kb_id"],
    retokenizes=True,
)
def make_component(nlp: Language, name: str, model: str | None, threshold: float | None) -> Component:
    return Component(model, threshold)


def _entity(doc: Doc, mention: "Mention") -> Span:
    known_as = mention.product_id or mention.product or ""
    span = doc.char_span(
        mention.start, mention.end, mention.type or PRODUCT, known_as, alignment_mode="expand"
    )
    assert span is not None
    # Plain values, which leaves out the empty alternatives, survive DocBin and nlp.pipe's processes.
    doc.user_data[_key(span)] = mention[:-1]
    return span


def _key(span: Span) -> str:
    return f"byname {span.start_char}:{span.end_char}"


def _mention_of(span: Span) -> "Mention | None":
    fields = span.doc.user_data.get(_key(span))
    return byname.Mention(*fields) if fields else None


Span.set_extension("byname", getter=_mention_of, force=True)


def _split_tokens(doc: Doc, edges: Sequence[int]) -> None:
    """Cut tokens at the offsets that fall inside them, since an entity is made of whole tokens."""
    wanted = set(edges)
    cuts = {
        token.i: inside
        for token in doc
        if (inside := [at for at in range(1, len(token)) if token.idx + at in wanted])
    }
    if not cuts:
        return
    # Splitting forgets unparsed sentences, and leaves span groups pointing at the old token numbers.
    sentences = {token.idx: token.is_sent_start for token in doc}
    groups = {name: [(span.start_char, span.end_char) for span in group] for name, group in doc.spans.items()}
    with doc.retokenize() as retokenizer:
        for index, inside in cuts.items():
            token = doc[index]
            pieces = [token.text[start:end] for start, end in pairwise([0, *inside, len(token)])]
            heads: list[Token | tuple[Token, int]] = [(token, 0)] * len(pieces)
            if token.head != token:
                heads[0] = token.head
            relations = [token.dep_, *["dep" if token.dep_ else ""] * len(inside)]
            retokenizer.split(token, pieces, heads, {"DEP": relations})
    if not doc.has_annotation("DEP"):
        for token in doc:
            token.is_sent_start = sentences.get(token.idx, False)
    for name, places in groups.items():
        group = doc.spans[name]
        for index, (start, end) in enumerate(places):
            old = group[index]
            if moved := doc.char_span(start, end, old.label, old.kb_id, span_id=old.id):
                group[index] = moved
