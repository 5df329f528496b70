"""A method's explanations, completed with what every product model adds: corrections and zones."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from byname.products.corrections import Correction
from byname.products.explanation import Explanation
from byname.products.overruling import Overrules
from byname.text.offsets import count_characters
from byname.text.posts import Batch, Mention
from byname.text.tokenizer import tokenize

_ZONE_REASONS = {
    "quote": "It stands in a quotation, so it counts for the post that is quoted, not for this one.",
    "signature": "It stands in a signature, which says nothing of the post's subject.",
}


class Account(NamedTuple):
    """What became of a span, and why. Those that are "linked" or "unlisted" are what `tag` gives."""

    start: int
    end: int
    text: str
    verdict: Literal["linked", "unlisted", "rejected", "quote", "signature"]
    product: str | None
    score: float
    reasons: tuple[str, ...]


def accounts(
    text: str,
    batch: Batch,
    explanations: Sequence[Explanation],
    mentions: Sequence[Mention],
    overrules: Overrules | None,
) -> list[Account]:
    """An account of each mention, those in zones included, and of each span that was considered in vain."""
    corrections = list(_corrections_in(batch, overrules))

    def corrected(start: int, end: int) -> tuple[str, ...]:
        return tuple(
            f"A correction says that {correction.describe()}."
            for first, last, correction in corrections
            if first <= start and end <= last
        )

    told, left = [], list(explanations)
    for mention in mentions:
        inside = [one for one in left if mention.start <= one.start and one.end <= mention.end]
        own = [one for one in inside if one.verdict != "rejected"]
        own = own or [one for one in inside if (one.start, one.end) == mention[:2]]
        left = [one for one in left if one not in own]
        why = corrected(mention.start, mention.end)
        reasons = [
            reason
            for one in own
            for reason in _reasons(one, overruled=bool(why) and one.product != mention.product)
        ]
        zone = [_ZONE_REASONS[mention.zone]] if mention.zone else []
        told.append(
            Account(
                *mention[:3],
                mention.zone or ("linked" if mention.product else "unlisted"),  # type: ignore[arg-type]
                mention.product,
                mention.score,
                tuple(dict.fromkeys([*zone, *why, *reasons])),
            )
        )
    for one in left:
        why = corrected(one.start, one.end)
        reasons = [*why, *_reasons(one, overruled=bool(why) and one.verdict != "rejected")]
        told.append(Account(*one[:3], "rejected", None, round(one.score, 3), tuple(reasons)))
    covered = [(one.start, one.end) for one in told]
    told += [
        Account(start, end, text[start:end], "rejected", None, 0.0, corrected(start, end))
        for start, end, _ in corrections
        if not any(first < end and start < last for first, last in covered)
    ]
    return sorted(told, key=lambda account: (account.start, account.verdict == "rejected", -account.end))


def _reasons(explanation: Explanation, *, overruled: bool) -> tuple[str, ...]:
    if not overruled:
        return explanation.reasons
    outcome = {"linked": explanation.product, "unlisted": "a product that the catalog lacks"}
    return (f"Without it, this would be {outcome.get(explanation.verdict, 'no mention')}.",)


def _corrections_in(batch: Batch, overrules: Overrules | None) -> Iterator[tuple[int, int, Correction]]:
    if overrules is None:
        return
    spotted = overrules.spot(tokenize(batch.text))
    starts, ends = count_characters(*batch.text, spotted)
    for start, end, rule in zip(starts.tolist(), ends.tolist(), spotted["label"], strict=True):
        yield start, end, overrules.corrections[overrules.rules[rule]["source"]]
