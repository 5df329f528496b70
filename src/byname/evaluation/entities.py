"""Score typed entities by type: as exact spans, and token by token as the FS-NER paper's code does."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from byname.entities.model import character_spans
from byname.errors import BynameError
from byname.evaluation.scores import Score
from byname.formats.messages import Message, Span, snap, token_offsets
from byname.tagging.model import Model
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize


@dataclass(frozen=True)
class EntityScores:
    """Each maps a type to its score."""

    spans: Mapping[str, Score]
    tokens: Mapping[str, Score]


def micro(scores: Mapping[str, Score]) -> Score:
    """All types together, each entity counting alike."""
    return Score(*(sum(score[field] for score in scores.values()) for field in range(3)))


def macro_f1(scores: Mapping[str, Score]) -> float:
    """The mean F1 of the types that the key has."""
    present = [score.f1 for score in scores.values() if score.gold]
    return sum(present) / max(len(present), 1)


def predict(model: Model, messages: Sequence[Message], threshold: float | None = None) -> list[list[Span]]:
    """The model's entities in each message. Labelled data makes no exception for quotations."""
    tagged = model.tag_many([message.text for message in messages], threshold=threshold, zones=True)
    return [[Span(one.start, one.end, str(one.type)) for one in mentions] for mentions in tagged]


def evaluate_entities(
    model: Model, messages: Sequence[Message], threshold: float | None = None
) -> EntityScores:
    return score_entities(zip(messages, predict(model, messages, threshold), strict=True))


def folds_of(messages: Sequence[Message], folds: int) -> Iterator[tuple[list[Message], list[Message]]]:
    """Each fold's training and held-out messages. Copies of one text stay together, lest they leak."""
    texts = list(dict.fromkeys(message.text for message in messages))
    if not 2 <= folds <= len(texts):
        raise BynameError(f"the number of folds must be from 2 to the number of messages, not {folds}")
    fold_of = dict(zip(texts, np.random.default_rng(0).permutation(len(texts)) % folds, strict=True))
    for fold in range(folds):
        yield (
            [message for message in messages if fold_of[message.text] != fold],
            [message for message in messages if fold_of[message.text] == fold],
        )


def cross_validate(
    train: Callable[[list[Message]], Model],
    messages: Sequence[Message],
    folds: int,
    threshold: float | None = None,
) -> EntityScores:
    """Tag each fold with a model trained on the others, and pool the counts."""
    return score_entities(
        pair
        for training, held_out in folds_of(messages, folds)
        for pair in zip(held_out, predict(train(training), held_out, threshold), strict=True)
    )


def score_entities(messages: Iterable[tuple[Message, Sequence[Span]]]) -> EntityScores:
    """Where a message came as tokens, a span is the tokens that it touches; else its offsets must match."""
    spans, tokens = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for message, said in messages:
        offsets = _offsets(message)
        gold_tokens, said_tokens = snap(message.spans, *offsets), snap(said, *offsets)
        gold, said = (message.spans, said) if message.tokens is None else (gold_tokens, said_tokens)
        _tally(spans, set(gold), set(said))
        _tally(tokens, _each_token(gold_tokens), _each_token(said_tokens))
    types = sorted({kind for kind, _ in spans})
    return EntityScores(
        *(
            {kind: Score(*(count[kind, field] for field in range(3))) for kind in types}
            for count in (spans, tokens)
        )
    )


def _offsets(message: Message) -> tuple[list[int], list[int]]:
    if message.tokens is not None:
        return token_offsets(message.tokens)
    texts = Texts.one(message.text)
    spans = character_spans(texts, tokenize(texts).rows)
    return [start for start, _ in spans], [end for _, end in spans]


def _each_token(spans: Iterable[Span]) -> set[Span]:
    return {Span(at, at + 1, kind) for first, stop, kind in spans for at in range(first, stop)}


def _tally(counts: Counter[tuple[str, int]], gold: set[Span], said: set[Span]) -> None:
    """Count under (type, field of `Score`)."""
    for field, spans in enumerate((gold & said, said, gold)):
        counts.update((span.type, field) for span in spans)
