"""Posts with their mentions marked, for Jupyter and other notebooks."""

from dataclasses import dataclass
from html import escape
from itertools import islice
from typing import NamedTuple

from byname.errors import BynameError
from byname.report.excerpts import caption
from byname.tagging.model import Model
from byname.tagging.sources import Posts, frames_of
from byname.tagging.tables import mention_lists
from byname.text.posts import Mention

# The classes keep MathJax from reading the text between two prices as a formula.
_POST = (
    '<div class="tex2jax_ignore mathjax_ignore" dir="auto" style="white-space:pre-wrap;'
    'overflow-wrap:anywhere;line-height:1.8;padding:.4em 0;border-bottom:1px solid #8884">{}</div>'
)
_MARK = (
    '<mark title="score {score}" style="background:#ffe08a;color:#000;border-radius:.3em;padding:.1em .3em">'
    '{text}<small style="color:#5c4400;margin-inline-start:.5em"><bdi>{label}</bdi></small></mark>'
)


class TaggedPost(NamedTuple):
    text: str
    mentions: list[Mention]


@dataclass(frozen=True)
class Highlighted:
    """A notebook shows this as HTML."""

    posts: tuple[TaggedPost, ...]
    has_more: bool = False

    def _repr_html_(self) -> str:
        more = f"<p><i>The first {len(self.posts):,} posts. Raise <code>limit</code> to see more.</i></p>"
        return "".join(map(_html, self.posts)) + (more if self.has_more else "")


def highlight(
    posts: Posts, model: Model, *, limit: int = 50, threshold: float | None = None, zones: bool = False
) -> Highlighted:
    """The first `limit` posts with their mentions. `posts` is whatever `tag_many` takes."""
    if limit < 1:
        raise BynameError(f"limit must be at least 1, not {limit}")
    tagged = (
        TaggedPost(*post)
        for frame, table in model.tag_batches(frames_of(posts), threshold=threshold, zones=zones)
        for post in zip(frame["text"], mention_lists(frame.height, table), strict=True)
    )
    first = tuple(islice(tagged, limit + 1))
    return Highlighted(first[:limit], len(first) > limit)


def _html(post: TaggedPost) -> str:
    parts, at = [], 0
    for mention in post.mentions:
        parts.append(escape(post.text[at : mention.start]))
        parts.append(
            _MARK.format(score=mention.score, text=escape(mention.text), label=escape(caption(mention)))
        )
        at = mention.end
    return _POST.format("".join(parts) + escape(post.text[at:]))
