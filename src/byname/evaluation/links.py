"""Score product mentions against an answer key: were they found, with the same span, and linked alike?"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from byname.errors import BynameError
from byname.evaluation.scores import Score
from byname.formats.sources import open_text
from byname.tagging.model import Model
from byname.tagging.sources import frames_of
from byname.tagging.tables import mention_lists
from byname.text.posts import Mention


class Answer(msgspec.Struct, frozen=True):
    """A span in a key. One to `ignore` counts neither for nor against a prediction that touches it."""

    start: int
    end: int
    product: str | None = None
    ignore: bool = False


class KeyedPost(msgspec.Struct, frozen=True):
    id: str | int
    text: str
    mentions: list[Answer]


@dataclass(frozen=True)
class LinkScores:
    link: Score
    """Found and given the right product. Mentions with no product are left out."""
    recognition: Score
    """Found, by any overlap."""
    exact: Score
    """Found with the same offsets."""


def read_key(path: Path) -> dict[str, KeyedPost]:
    """An answer key: JSON Lines of posts, each with its `mentions`."""
    key: dict[str, KeyedPost] = {}
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                post = msgspec.json.decode(line, type=KeyedPost)
            except msgspec.MsgspecError as error:
                raise BynameError(f"not a post with its mentions: {error}", path, number) from error
            if key.setdefault(str(post.id), post) is not post:
                raise BynameError(f"id {post.id} repeats", path, number)
            if not all(0 <= answer.start < answer.end <= len(post.text) for answer in post.mentions):
                raise BynameError("a mention's offsets do not fit the text", path, number)
    if not key:
        raise BynameError("the answer key has no posts", path)
    return key


def evaluate_links(
    model: Model, key: Path, posts: Iterable[pl.DataFrame] | None = None, **options: Any
) -> LinkScores:
    """Tag a key's posts, or tag `posts`, which holds them in their full threads, and score the result."""
    answers = read_key(key)
    return score_links(
        (answers[name].mentions, said)
        for name, said in predict(model, answers, posts or frames_of(key), **options).items()
    )


def predict(
    model: Model, key: dict[str, KeyedPost], posts: Iterable[pl.DataFrame], **options: Any
) -> dict[str, list[Mention]]:
    """The model's mentions in each of the key's posts, when `posts` are tagged in order."""
    said: dict[str, list[Mention]] = {}
    for frame, table in model.tag_batches(posts, **options):
        for name, text, mentions in zip(
            frame["id"], frame["text"], mention_lists(frame.height, table), strict=True
        ):
            if name in key and text == key[name].text:
                said.setdefault(name, mentions)
    if missing := [name for name in key if name not in said]:
        raise BynameError(
            f"the posts lack {len(missing)} of the key's, or give another text: {missing[0]} is one"
        )
    return said


def _overlap(answer: Answer, mention: Mention) -> int:
    return min(answer.end, mention.end) - max(answer.start, mention.start)


def pair_up(
    answers: Sequence[Answer], mentions: Sequence[Mention]
) -> Iterator[tuple[Answer | None, Mention | None]]:
    """Match one post's mentions to its answers one to one, largest overlap first. The rest pair with None."""
    gold = {index: answer for index, answer in enumerate(answers) if not answer.ignore}
    said = dict(enumerate(mentions))
    overlaps = [
        (size, answer.product == mention.product, i, j)
        for i, answer in gold.items()
        for j, mention in said.items()
        if (size := _overlap(answer, mention)) > 0
    ]
    for _, _, i, j in sorted(overlaps, reverse=True):
        if i in gold and j in said:
            yield gold.pop(i), said.pop(j)
    yield from ((answer, None) for answer in gold.values())
    for mention in said.values():
        if not any(answer.ignore and _overlap(answer, mention) > 0 for answer in answers):
            yield None, mention


def score_links(posts: Iterable[tuple[Sequence[Answer], Sequence[Mention]]]) -> LinkScores:
    count: Counter[str] = Counter()
    for answers, mentions in posts:
        for answer, mention in pair_up(answers, mentions):
            if answer:
                count.update(gold=1, gold_links=answer.product is not None)
            if mention:
                count.update(said=1, said_links=mention.product is not None)
            if answer and mention:
                count.update(
                    found=1,
                    exact=(answer.start, answer.end) == (mention.start, mention.end),
                    linked=answer.product is not None and answer.product == mention.product,
                )
    return LinkScores(
        link=Score(int(count["linked"]), int(count["said_links"]), int(count["gold_links"])),
        recognition=Score(count["found"], count["said"], count["gold"]),
        exact=Score(int(count["exact"]), count["said"], count["gold"]),
    )
