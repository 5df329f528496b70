"""What a product model can say of its own decisions."""

from typing import Literal, NamedTuple

Verdict = Literal["linked", "unlisted", "rejected"]


class Explanation(NamedTuple):
    """Why one span is or is not a mention. Offsets count code points."""

    start: int
    end: int
    text: str
    verdict: Verdict
    """An "unlisted" span is a mention of a product that the catalog lacks."""
    product: str | None
    score: float
    reasons: tuple[str, ...]


class Suggestion(NamedTuple):
    """A name-like word that keeps company with a product, but is not linked until someone says so."""

    text: str
    product: str
    count: int  # type: ignore[assignment]
    confidence: float
