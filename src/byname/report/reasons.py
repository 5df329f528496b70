"""Explanations in one shape for both kinds of model, as the command and the page show them."""

from typing import NamedTuple

from byname.entities.model import EntityModel, TokenEvidence
from byname.errors import BynameError
from byname.products.model import ProductModel
from byname.tagging.model import Model

MAX_TEXT = 20_000
"""Characters to explain at once. Nobody reads the reasons for more."""

_SUMMARIES = {
    "linked": "{product} ({score:.2f})",
    "unlisted": "{product} ({score:.2f})",
    "rejected": "not a mention",
    "quote": "{product}, but quoted, so left out",
    "signature": "{product}, but in a signature, so left out",
}


class Reasoned(NamedTuple):
    start: int
    end: int
    text: str
    verdict: str
    """As in `Account`; from an entity model, the token's label."""
    summary: str
    reasons: tuple[str, ...]


def explain_post(
    model: Model,
    text: str,
    *,
    title: str | None = None,
    board: str | None = None,
    time: str | float | None = None,
) -> list[Reasoned]:
    if len(text) > MAX_TEXT:
        raise BynameError(f"at most {MAX_TEXT:,} characters can be explained at once")
    if isinstance(model, EntityModel):
        return [_token(evidence, model.method) for evidence in model.explain(text)]
    if not isinstance(model, ProductModel):
        raise BynameError(f"a {model.method} model cannot explain itself")
    return [
        Reasoned(
            *account[:4],
            _SUMMARIES[account.verdict].format(
                product=account.product or "a product that the catalog lacks", score=account.score
            ),
            account.reasons,
        )
        for account in model.explain(text, title=title, board=board, time=time)
    ]


def _token(evidence: TokenEvidence, method: str) -> Reasoned:
    start, end, text, label, candidate, parts = evidence
    if method == "filters":
        reasons = [
            f"Filter {part.name} gives {candidate} a probability of {part.value:.2f}." for part in parts
        ]
    else:
        reasons = [f"{part.name}: {part.value:+.2f} to the log-odds of {candidate}." for part in parts]
    outside = "not in an entity" + (f"; {candidate} came nearest" if candidate else "")
    return Reasoned(start, end, text, label, outside if label == "O" else label, tuple(reasons))
