"""The linker's decisions on one post, in words."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from byname.kernels import Array, Row
from byname.products.explanation import Explanation, Verdict
from byname.products.joint import tables
from byname.products.joint.context import NO_SUMMARIES
from byname.products.joint.cues import CHOSEN, COVERED
from byname.products.joint.linking import NO_NOTES, Notes, link
from byname.products.joint.reporting import report
from byname.text.keys import find_all
from byname.text.posts import Batch
from byname.text.tokenizer import tokenize

if TYPE_CHECKING:
    from byname.products.joint.model import JointModel

_SOURCES = (
    "the title or the board's name mentions it",
    "earlier posts of the thread mention it",
    "the post mentions it elsewhere",
    "this board often discusses it",
    "a variant of it is mentioned nearby",
    "its brand is mentioned nearby",
    "it is much discussed in this forum, for a product of its age",
)
_BARRED = "Written this way it is an ordinary word in this forum, though a product's name holds it."
_RIVALS = 3
_NOTABLE = 3  # How many times likelier or less likely the neighbours must make a mention to be worth telling.


def explain(model: "JointModel", batch: Batch) -> list[Explanation]:
    """Each span of one post that is a mention or could have been, in text order."""
    linker, text, tokens = model.tables, batch.text, tokenize(batch.text)
    model.signatures.mark(tokens)
    spans, settings, headings = model.recognise(batch, tokens)
    notes = NO_NOTES._replace(
        ranked=np.zeros((len(spans), _RIVALS), tables.ENTRY),
        parts=np.zeros((len(spans), tables.SOURCES), np.float32),
    )
    link(spans, settings.posts, headings, NO_SUMMARIES, linker.forms, linker.expecting, notes)
    reported = {
        row["end"]: row for row in report(spans, linker.forms, linker.expecting.entities, NO_NOTES.ranked)
    }

    def explanation(start: int, end: int, row: Row | None, reasons: Iterable[str]) -> Explanation:
        score, label = (round(float(row["score"]), 3), row["label"]) if row is not None else (0.0, -1)
        product = model.labels[label] if label >= 0 else None
        verdict: Verdict = "rejected" if score < model.threshold else "linked" if product else "unlisted"
        written = text.between(start, end)
        return Explanation(
            int(points[start]), int(points[end]), written, verdict, product, score, tuple(reasons)
        )

    points = np.append(0, np.cumsum(text.data & 0xC0 != 0x80))  # The code points before each byte.
    in_mention, considered = np.zeros((2, len(text.data)), bool)
    for row in reported.values():
        in_mention[row["start"] : row["end"]] = True
    explanations = []
    for index, span in enumerate(spans):
        considered[span["start"] : span["end"]] = True
        row = reported.get(span["end"])
        passed_over = span["state"] == COVERED or (span["state"] != CHOSEN and span["leader"] >= 0)
        if not passed_over and (row is not None or not in_mention[span["start"]]):
            start = span["start"] if row is None else row["start"]
            explanations.append(explanation(start, span["end"], row, _reasons(model, span, index, notes)))
    for row in tokens.rows[find_all(linker.phrases.table, tokens.rows["key"].copy()) >= 0]:
        if row["size"] > 2 and not considered[row["start"]]:
            explanations.append(explanation(row["start"], row["end"], None, [_BARRED]))
    return sorted(explanations, key=lambda each: each[:2])


def _reasons(model: "JointModel", span: Row, index: int, notes: Notes) -> Iterator[str]:
    linker = model.tables
    if span["leader"] >= 0:
        yield "A known name goes on with a number or a variant's word that no catalog row has."
        return
    yield from _usage(model, span)
    if span["entity"] < 0:
        yield "No context could make a product likelier than that."
        return
    ranked = [
        (_called(model, entity), float(share))
        for entity, _, share in notes.ranked[index].tolist()
        if share > 0
    ]
    if linker.expecting.entities[span["entity"]]["label"] == tables.SILENT:
        yield "It most likely names a brand or a series, not one model."
    elif ranked:
        source = _SOURCES[notes.parts[index].argmax()]
        yield f"The likeliest product is {ranked[0][0]} ({ranked[0][1]:.0%}): {source}."
    if len(ranked) > 1 and span["mention"] > 0.1:
        reason = _why_not(model, span, notes.ranked[index])
        yield f"The runner-up is {ranked[1][0]} ({ranked[1][1]:.1%}): {reason}."
    yield f"The chance that it is ordinary text is {1 - span['mention']:.0%}."


def _usage(model: "JointModel", span: Row) -> Iterator[str]:
    weighing, size = model.tables.weighing, model.counts.size
    seen = find_all(weighing.surfaces, np.array([span["surface"]]))[0]
    if seen < 0:
        yield "The forum hardly ever wrote it this way; it is known from the catalog."
    else:
        uses = weighing.usage[seen, tables.RATE] * size + 1
        named = weighing.usage[seen, tables.NAMED]
        yield f"Written this way, it was a name in {named:,.0f} of {uses:,.0f} uses in the forum."
    around = weighing.around[span["beside"], np.arange(tables.SIDES)]
    fit = np.prod(around[:, tables.MENTION] / around[:, span["role"]])
    if max(fit, 1 / fit) > _NOTABLE:
        usual, unusual = ("a product's name", "ordinary words")[:: 1 if fit > 1 else -1]
        times = max(fit, 1 / fit)
        yield f"Its neighbours are {times:,.0f} times as usual beside {usual} as beside {unusual}."


def _why_not(model: "JointModel", span: Row, ranked: Array) -> str:
    form, expecting = model.tables.forms[span["form"]], model.tables.expecting
    entries = expecting.entries[form["first"] : form["last"]]
    usual = entries["rate"] * expecting.entities["of_forum"][entries["entity"]]
    first, second = (usual[entries["entity"] == entity].sum() for entity in ranked["entity"][:2])
    return "this name means it less often" if second < first else "the context points away from it"


def _called(model: "JointModel", entity: int) -> str:
    label = model.tables.expecting.entities[entity]["label"]
    return (
        model.labels[label]
        if label >= 0
        else "a series"
        if label == tables.SILENT
        else "one that the catalog lacks"
    )
