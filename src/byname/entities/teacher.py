"""A slow, accurate tagger that labels unlabelled text for the fast one: a frozen encoder and a small head."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch

from byname.entities.encoder import Encoder, fastest_type
from byname.entities.fitting import Lessons, Uncompiled
from byname.entities.labels import OUTSIDE, Examples, label_ties
from byname.kernels import Array
from byname.progress import stage
from byname.sequence.descent import CERTAIN
from byname.text.phrases import span_keys
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize
from byname.text.tokens import URL, Tokens

HIDDEN = 256
DROPOUT = 0.5
EPOCHS = 25
LEAST_STEPS = 300  # A small training set needs more passes.
BATCH = 256
RATE = 2e-3
OUTSIDE_SHARE = 0.25  # Of the tokens outside entities, those that an epoch visits. They are most, and easy.
# Leaving the others out also tilts the head toward recall, as F1 wants.
# The head knows context, and a first weighted model knows the gazetteers and clusters. Their mean beats both.
HEAD_SHARE = 0.5
CHUNK = 4000  # Posts whose vectors are in memory at once.


def choose_posts(texts: Texts, tokens: Tokens, most_tokens: int) -> list[str]:
    """Distinct posts, in the order of their hashes so that a cut is a fair sample."""
    _, distinct = np.unique(span_keys(tokens.rows, tokens.bounds[:-1], tokens.bounds[1:]), return_index=True)
    sizes = np.diff(tokens.bounds)[distinct]
    chosen = distinct[(sizes > 0) & (np.cumsum(sizes) - sizes < most_tokens)]
    return [texts.between(texts.offsets[post], texts.offsets[post + 1]) for post in chosen]


def teach(
    encoder: Encoder, first: Uncompiled, examples: Examples, gold: Lessons, posts: Sequence[str], seed: int
) -> Lessons:
    """Fit a head to `examples`, tag `posts` with it and the `first` model, and add them to `gold`."""
    with stage("Fitting the teacher"):
        vectors = encoder.encode(words_of(examples.texts, examples.tokens))
        head = fit_head(vectors, examples.labels, len(first.types), seed)
    targets = [gold.targets]
    with stage("Tagging with the teacher", len(posts)) as advance:
        for start in range(0, len(posts), CHUNK):
            texts = Texts.of(posts[start : start + CHUNK])
            scores = HEAD_SHARE * head(encoder.encode(words_of(texts, tokenize(texts))))
            scores += (1 - HEAD_SHARE) * torch.from_numpy(first.scores(texts))
            targets.append((scores.softmax(1) * CERTAIN).round().byte().numpy())
            advance(texts.size)
    everything = Texts.of([*gold.texts.strings(), *posts])
    return Lessons(everything, tokenize(everything), np.concatenate(targets), gold.gold)


def words_of(texts: Texts, tokens: Tokens) -> list[list[str]]:
    """Each post's tokens as written. An address is many subwords of noise, so one word stands for it."""
    rows = tokens.rows[["start", "end", "kind"]].tolist()
    words = ["http" if kind == URL else texts.between(start, end) for start, end, kind in rows]
    return [words[first:stop] for first, stop in pairwise(tokens.bounds.tolist())]


def fit_head(
    vectors: torch.Tensor, labels: Array, types: int, seed: int
) -> Callable[[torch.Tensor], torch.Tensor]:
    """A function from words' vectors to label scores: one hidden layer, with labels tied as in the CRF."""
    mean, spread = vectors.float().mean(0), vectors.float().std(0, correction=0) + 1e-3
    wanted, ties = torch.from_numpy(labels).long(), label_ties(types)
    tied = torch.from_numpy(np.vstack([np.eye(len(ties)), ties.T])).float()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden, output = torch.nn.Linear(vectors.shape[1], HIDDEN), torch.nn.Linear(HIDDEN, len(tied))
        # Drawing a new mask for each word would cost more than the rest of the step.
        masks = (torch.rand(4096, max(vectors.shape[1], HIDDEN)) > DROPOUT) / (1 - DROPOUT)

        def dropped(values: torch.Tensor) -> torch.Tensor:
            return values * masks[torch.randint(len(masks), (len(values),)), : values.shape[1]].to(
                values.dtype
            )

        def scores(some: torch.Tensor, change: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
            with torch.autocast("cpu", enabled=fastest_type() == torch.bfloat16):
                inner = torch.nn.functional.gelu(hidden(change((some - mean) / spread)))
                return (output(change(inner)) @ tied).float()

        optimiser = torch.optim.AdamW(
            [*hidden.parameters(), *output.parameters()], weight_decay=0.1, fused=True
        )
        batches = _batches(wanted)
        for step, batch in enumerate(batches):
            optimiser.param_groups[0]["lr"] = RATE * (1 - step / len(batches))
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(scores(vectors[batch], dropped), wanted[batch])
            loss.backward()
            optimiser.step()

    hidden.requires_grad_(False)
    output.requires_grad_(False)
    return lambda some: torch.cat([scores(part, lambda values: values) for part in some.split(512)])


def _batches(labels: torch.Tensor) -> list[torch.Tensor]:
    batches: list[torch.Tensor] = []
    for epoch in range(LEAST_STEPS):
        if epoch < EPOCHS or len(batches) < LEAST_STEPS:
            visited = torch.nonzero((labels != OUTSIDE) | (torch.rand(len(labels)) < OUTSIDE_SHARE))[:, 0]
            batches += visited[torch.randperm(len(visited))].split(BATCH)
    return batches
