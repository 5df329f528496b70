"""A slow, accurate tagger that labels unlabelled text for the fast one: a frozen encoder and a small head."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch

from byname.entities.encoder import Encoder
from byname.entities.fitting import Lessons
from byname.entities.labels import OUTSIDE, Examples
from byname.kernels import Array
from byname.progress import stage
from byname.sequence.training import CERTAIN
from byname.text.phrases import span_keys
from byname.text.posts import Texts
from byname.text.tokens import URL, Tokens, tokenize

HIDDEN = 256
DROPOUT = 0.3
EPOCHS = 15
LEAST_STEPS = 300  # A small training set needs more passes.
BATCH = 128
RATE = 2e-3
OUTSIDE_SHARE = 0.25  # Of the tokens outside entities, those that an epoch visits. They are most, and easy.
OUTSIDE_BIAS = 0.7  # Undoes half of that imbalance; the other half buys recall.
CHUNK = 4000  # Posts whose vectors are in memory at once.


def choose_posts(texts: Texts, tokens: Tokens, most_tokens: int) -> list[str]:
    """Distinct posts, in the order of their hashes so that a cut is a fair sample."""
    _, distinct = np.unique(span_keys(tokens.rows, tokens.bounds[:-1], tokens.bounds[1:]), return_index=True)
    sizes = np.diff(tokens.bounds)[distinct]
    chosen = distinct[(sizes > 0) & (np.cumsum(sizes) - sizes < most_tokens)]
    return [texts.between(texts.offsets[post], texts.offsets[post + 1]) for post in chosen]


def teach(encoder: Encoder, examples: Examples, gold: Lessons, posts: Sequence[str], seed: int) -> Lessons:
    """Fit a head to `examples`, tag `posts` with it, and return them after the `gold` lessons."""
    with stage("Fitting the teacher"):
        vectors = encoder.encode(words_of(examples.texts, examples.tokens))
        head = fit_head(vectors, examples.labels, gold.targets.shape[1], seed)
    targets = [gold.targets]
    with stage("Tagging with the teacher", len(posts)) as advance:
        for start in range(0, len(posts), CHUNK):
            texts = Texts.of(posts[start : start + CHUNK])
            probabilities = head(encoder.encode(words_of(texts, tokenize(texts))))
            targets.append(np.rint(probabilities * CERTAIN).astype(np.uint8))
            advance(texts.size)
    everything = Texts.of([*gold.texts.strings(), *posts])
    return Lessons(everything, tokenize(everything), np.concatenate(targets), gold.gold)


def words_of(texts: Texts, tokens: Tokens) -> list[list[str]]:
    """Each post's tokens as written. An address is many subwords of noise, so one word stands for it."""
    rows = tokens.rows[["start", "end", "kind"]].tolist()
    words = ["http" if kind == URL else texts.between(start, end) for start, end, kind in rows]
    return [words[first:stop] for first, stop in pairwise(tokens.bounds.tolist())]


def fit_head(
    vectors: torch.Tensor, labels: Array, n_labels: int, seed: int
) -> Callable[[torch.Tensor], Array]:
    """A function from words' vectors to their labels' probabilities."""
    mean, spread = vectors.float().mean(0), vectors.float().std(0, correction=0) + 1e-3
    wanted = torch.from_numpy(labels).long()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden, output = torch.nn.Linear(vectors.shape[1], HIDDEN), torch.nn.Linear(HIDDEN, n_labels)
        layers = torch.nn.Dropout(DROPOUT), hidden, torch.nn.GELU(), torch.nn.Dropout(DROPOUT), output
        network = torch.nn.Sequential(*layers)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
        batches: list[torch.Tensor] = []
        for epoch in range(max(EPOCHS, LEAST_STEPS)):
            if epoch < EPOCHS or len(batches) < LEAST_STEPS:
                visited = torch.nonzero((wanted != OUTSIDE) | (torch.rand(len(wanted)) < OUTSIDE_SHARE))[:, 0]
                batches += visited[torch.randperm(len(visited))].split(BATCH)
        for step, batch in enumerate(batches):
            optimiser.param_groups[0]["lr"] = RATE * (1 - step / len(batches))
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(network((vectors[batch] - mean) / spread), wanted[batch])
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()

    with torch.no_grad():
        hidden.weight /= spread
        output.bias[OUTSIDE] += OUTSIDE_BIAS

    @torch.no_grad()
    def head(some: torch.Tensor) -> Array:
        scores = [network.eval()(part - mean) for part in some.split(4096)]
        return torch.cat(scores).softmax(1).numpy()

    return head
