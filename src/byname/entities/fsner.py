"""FS-NER (de Oliveira et al., 2013): count labels for each filter's keys, and average the filters' votes."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self, cast

import msgspec
import numpy as np

from byname.entities.counts import Counts
from byname.entities.filters import Combination, Term, branch_keys, parse, text_key
from byname.entities.gazetteers import Gazetteers, GazetteerSource
from byname.entities.labels import (
    BEGIN,
    INSIDE,
    LAST,
    OUTSIDE,
    PLACES,
    UNIT,
    Examples,
    label_names,
    types_of,
    with_types,
)
from byname.entities.model import NO_ENTITIES, EntityModel, Part, TokenEvidence, character_spans
from byname.entities.terms import Keys, Terms
from byname.entities.voting import candidates, choose, join_entities, vote
from byname.errors import BynameError
from byname.formats.labelled import Labelled, read_labelled
from byname.formats.messages import Message
from byname.kernels import Array
from byname.tagging.folder import Stored
from byname.text.posts import Batch, Texts
from byname.text.signatures import Signatures
from byname.text.tokenizer import tokenize

Voting = Literal["refined", "plain"]

_CHUNK = 4096  # Messages whose keys are in memory at once.
_TERM = np.uint64(text_key(Term.symbol))


class FilterModel(EntityModel):
    """One BILOU model a type, learned by counting.

    With `voting="plain"`, the paper's rule, every activated filter votes. With "refined" only those that
    give the type some probability do, and a term seen but never in that type is outside it.
    `precedence` lists types from the one that wins an overlap; others follow by their estimated precision.
    """

    method = "filters"

    def __init__(
        self,
        filters: str | Combination = "GTRM",
        *,
        gazetteers: GazetteerSource | None = None,
        voting: Voting = "refined",
        precedence: Sequence[str] = (),
    ):
        if voting not in ("refined", "plain"):
            raise BynameError(f"voting is 'refined' or 'plain', not {voting!r}")
        self.filters, self.gazetteers = parse(filters), Gazetteers.of(gazetteers)
        self.voting, self.precedence = voting, tuple(precedence)
        self.labels: tuple[str, ...] = ()
        self._counts, self._batches, self._signatures = Counts(), set[str](), Signatures.usual()
        self._order: Array | None = None

    def learn_many(self, labelled: Labelled) -> bool:
        """Count whatever `byname.train` takes. A batch that was counted before is skipped, giving False."""
        messages = read_labelled(labelled)
        content = msgspec.json.encode(
            sorted((one.text.encode(errors="replace"), one.spans) for one in messages)
        )
        digest = hashlib.sha256(content).hexdigest()[:24]
        if digest in self._batches:
            return False
        self._count(messages)
        self._batches.add(digest)
        return True

    def learn_one(self, message: Message | Mapping[str, Any]) -> None:
        """Count one message of a stream, even if it repeats an earlier one."""
        self._count(read_labelled([message]))

    def merge(self, *others: "FilterModel") -> "FilterModel":
        """A new model with the counts of all: the one that would be learned from all their messages."""
        whole = FilterModel(
            self.filters, gazetteers=self.gazetteers, voting=self.voting, precedence=self.precedence
        )
        for shard in self, *others:
            if shard.filters != self.filters or not shard.gazetteers.equals(self.gazetteers):
                raise BynameError("models can be merged only if they have the same filters and gazetteers")
            keys, labels, amounts = shard._counts.entries()
            whole._set_types(with_types(whole.labels, shard.labels))
            whole._counts.add(
                keys, _renumbering(shard.labels, whole.labels)[labels], amounts, len(whole.labels)
            )
            whole._batches |= shard._batches
        return whole

    def checked(self) -> Self:
        """This model, once it has counted all that it is to be trained on."""
        if not self.labels:
            raise BynameError(NO_ENTITIES)
        if unknown := [kind for kind in self.precedence if kind not in self.labels]:
            raise BynameError(f"precedence names {unknown[0]!r}, but the types are {', '.join(self.labels)}")
        return self

    def _set_types(self, types: Sequence[str]) -> None:
        self.labels, self._order = tuple(types), None
        vars(self).pop("_label_table", None)

    def _count(self, messages: Sequence[Message]) -> None:
        types = with_types(self.labels, types_of(messages))
        counted = self.filters + Term()  # Refined voting asks about terms, whatever the filters.
        for start in range(0, len(messages), _CHUNK):
            texts, tokens, labels = Examples.of(messages[start : start + _CHUNK], types)
            terms = Terms.of(texts, tokens, self.gazetteers)
            labels = _term_labels(labels, terms.firsts)
            branches = list(self._keys(counted, terms, np.arange(len(labels))))
            keys = np.concatenate([keys for _, keys in branches])
            met = np.concatenate([np.repeat(labels, np.diff(starts)) for starts, _ in branches])
            self._set_types(types)
            self._counts.add(keys, met, np.ones(len(keys), np.int64), len(types))

    @staticmethod
    def _keys(filters: Combination, terms: Terms, at: Array) -> Iterator[Keys]:
        """Each branch's keys, made different from those of any other branch."""
        for name, (starts, keys) in zip(filters.names, branch_keys(filters, terms, at), strict=True):
            yield Keys(starts, keys ^ np.uint64(text_key(name)))

    @property
    def ranking(self) -> tuple[str, ...]:
        """The types, from the one that wins an overlap."""
        return tuple(self.labels[kind] for kind in self._ranked_types())

    def _ranked_types(self) -> Array:
        if self._order is None:
            precision = dict(zip(self.labels, self._counts.precisions(), strict=True))
            ranked = sorted(
                self.labels, key=lambda kind: ((*self.precedence, kind).index(kind), -precision[kind], kind)
            )
            self._order = np.array([self.labels.index(kind) for kind in ranked], np.int64)
        return self._order

    def _votes(self, terms: Terms, *, apart: bool = False) -> tuple[Array, Array]:
        """The terms that may be entities; and for each of them and each type, the voting filters' summed
        probabilities of B, I, L and U and then their number. `apart` gives each branch its own sums.
        """
        tables, refined = self._counts.tables, self.voting == "refined"
        at, possible = candidates(*tables, terms.keys ^ _TERM, refined)
        votes = np.zeros(
            (len(self.filters.branches) if apart else 1, *possible.shape, PLACES + 1), np.float32
        )
        for branch, keys in enumerate(self._keys(self.filters, terms, at)):
            vote(*tables, *keys, possible, refined, votes[branch * apart])
        return at, votes

    def scan(self, batch: Batch) -> Array:
        tokens = tokenize(batch.text)
        self._signatures.mark(tokens)
        terms = Terms.of(batch.text, tokens, self.gazetteers)
        at, votes = self._votes(terms)
        return self._entities(terms, at, votes[0])

    def _entities(self, terms: Terms, at: Array, votes: Array) -> Array:
        places, shares, overlap = choose(votes)
        order = self._ranked_types() if overlap else np.arange(votes.shape[1])
        order = order[order < votes.shape[1]]  # Another thread may have learned a new type meanwhile.
        return join_entities(*terms.tokens, terms.firsts, terms.opens_line, at, places, shares, order)

    def explain(self, text: str) -> tuple[TokenEvidence, ...]:
        texts = Texts.one(text)
        terms = Terms.of(texts, tokenize(texts), self.gazetteers)
        at, votes = self._votes(terms, apart=True)
        rows, names, total = terms.tokens.rows, label_names(self.labels), votes.sum(0)
        starts, ends = rows["start"][terms.firsts[:-1]], rows["end"][terms.firsts[1:] - 1]
        labels = np.zeros(len(starts), int)
        for _, start, end, kind, *_ in self._entities(terms, at, total).tolist():
            first, last = np.searchsorted(starts, start), np.searchsorted(ends, end)
            places = [BEGIN, *[INSIDE] * (last - first - 1), LAST] if last > first else [UNIT]
            labels[first : last + 1] = 1 + PLACES * kind + np.array(places)

        means = total[..., :PLACES] / np.maximum(total[..., PLACES:], 1)
        spans, evidence = character_spans(texts, rows), []
        voted = {term: index for index, term in enumerate(at.tolist())}
        for term, label in enumerate(labels):
            start, end = spans[terms.firsts[term]][0], spans[terms.firsts[term + 1] - 1][1]
            candidate, parts, index = None, [], voted.get(term)
            if index is not None and means[index].any():
                kind = (label - 1) // PLACES if label else means[index].max(1).argmax()
                place = means[index, kind].argmax()
                candidate = names[1 + PLACES * kind + place]
                said = zip(self.filters.names, votes[:, index, kind].tolist(), strict=True)
                parts = [Part(name, round(one[place], 3)) for name, one in said if one[PLACES]]
            evidence.append(TokenEvidence(start, end, text[start:end], names[label], candidate, tuple(parts)))
        return tuple(evidence)

    def pack(self) -> Stored:
        """Equal counts give equal bytes, in whatever order they were learned."""
        for one in {one for branch in self.filters.branches for one in branch}:
            if vars(one) != vars(_rebuilt(one.symbol)):
                raise BynameError(
                    f"cannot save the filter {one}: a model keeps only its class, not its arguments"
                )
        types, lists = sorted(self.labels), self.gazetteers.pack()
        keys, labels, amounts = self._counts.entries()
        labels = _renumbering(self.labels, types)[labels]
        order = np.lexsort((labels, keys))
        settings = {
            "types": types,
            "filters": str(self.filters),
            "voting": self.voting,
            "precedence": list(self.precedence),
            "batches": sorted(self._batches),
        }
        arrays = {"keys": keys[order], "labels": labels[order].astype(np.uint16), "amounts": amounts[order]}
        return Stored({**settings, **lists.settings}, {**arrays, **lists.arrays})

    @classmethod
    def unpack(cls, stored: Stored) -> Self:
        model = cls(
            stored.setting("filters", str),
            gazetteers=Gazetteers.unpack(stored),
            voting=cast(Voting, stored.setting("voting", str)),
            precedence=stored.setting("precedence", list[str]),
        )
        model._set_types(with_types(stored.setting("types", list[str]), ()))
        model._batches = stored.setting("batches", set[str])
        keys, types = stored.array("keys", np.uint64), len(model.labels)
        labels = stored.array("labels", np.uint16, keys.shape, within=range(1 + PLACES * types))
        amounts = stored.array("amounts", np.int64, keys.shape, within=range(1, 1 << 40))
        model._counts.add(np.array(keys), labels.astype(np.int32), np.array(amounts), types)
        return model


def _rebuilt(symbol: str) -> object:
    try:
        return parse(symbol)
    except TypeError:  # Its constructor needs arguments.
        return Term()


def _renumbering(old: Sequence[str], new: Sequence[str]) -> Array:
    """What each label becomes when the types are listed in another order."""
    return np.array(
        [OUTSIDE, *(1 + PLACES * new.index(kind) + p for kind in old for p in range(PLACES))], np.int32
    )


def _term_labels(labels: Array, firsts: Array) -> Array:
    """A repeated term begins as its first copy does and ends as its last does: B then L is U."""
    first, last = labels[firsts[:-1]], labels[firsts[1:] - 1]
    place = (first - 1) % PLACES
    closed = (first != OUTSIDE) & (place <= INSIDE) & ((last - 1) % PLACES >= LAST)
    return np.where(closed, first + np.where(place == BEGIN, UNIT - BEGIN, LAST - INSIDE), first).astype(
        np.int32
    )
