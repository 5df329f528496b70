"""Apply corrections to what any method found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from byname.kernels import Array, kernel, step, widened
from byname.products.catalog import Catalog
from byname.products.corrections import Correction
from byname.products.names import Census, Name, grouped, name_key, pooled
from byname.tagging.model import ROUNDING
from byname.text.phrases import Phrases, phrase_keys
from byname.text.posts import FOUND, NO_LABEL
from byname.text.tokens import Tokens

KEEP, REPLACE, DROP = range(3)
"""What a rule does to the mentions within its name."""

_RULE = np.dtype([("label", "i4"), ("source", "i4"), ("action", "u1"), ("adds", "?")], align=True)
_GONE = -1.0  # The score of a row that is to be left out.
_SPACE = ord(" ")


def weighs(census: Census, name: str, product: str | None) -> bool:
    """Whether the model itself links the name to the product, alone or after one word, as in "the 6"."""
    known = [*census.meanings(name), *census.meanings(name.partition(" ")[2])]
    return any(meaning.product == product for meaning in known)


def action_of(correction: Correction, census: Census) -> int:
    if correction.decision == "reject":
        return DROP
    name, decision, product, everywhere = correction
    is_new = everywhere and product is not None and not weighs(census, name, product)
    return REPLACE if decision == "reassign" or is_new else KEEP


@dataclass(frozen=True)
class Overrules:
    """Corrections, compiled. The longest name wins, and so does a mention that reaches beyond the name."""

    corrections: tuple[Correction, ...]
    phrases: Phrases
    rules: Array
    brands: Array
    """A number for each label's brand, and a last one for NO_LABEL."""
    threshold: float

    @staticmethod
    def of(
        corrections: Sequence[Correction], catalog: Catalog, census: Census, threshold: float
    ) -> "Overrules":
        labels = {product.name: label for label, product in enumerate(catalog.products)}
        formal = set(phrase_keys(labels).tolist())
        names, rules, branded = [], [], []
        for source, one in enumerate(corrections):
            label, action = labels.get(one.product or "", NO_LABEL), action_of(one, census)
            names.append(one.name)
            rules.append((label, source, action, bool(one.everywhere) and action != DROP))
            with_brand = f"{catalog.products[label].brand} {one.name}"
            # The name covers itself with its brand in front, unless that is a linked name in its own right.
            is_taken = name_key(with_brand) in formal or any(n.product for n in census.meanings(with_brand))
            if label != NO_LABEL and action != DROP and not is_taken:
                branded.append((with_brand, rules[-1]))
        brands = np.unique([product.brand for product in catalog.products], return_inverse=True)[1]
        return Overrules(
            tuple(corrections),
            Phrases.of([*names, *(name for name, _ in branded)]),
            np.array([*rules, *(rule for _, rule in branded)], _RULE),
            np.append(brands, -1).astype(np.int32),
            threshold - ROUNDING,
        )

    def spot(self, tokens: Tokens) -> Array:
        """Where the corrected names stand, as FOUND rows whose label is a position in `rules`."""
        return _spans(self.phrases.match_longest(tokens), tokens.rows)

    def apply(self, found: Array, spotted: Array, data: Array) -> Array:
        if not len(spotted):
            return found
        found, added = found.copy(), spotted.copy()
        _overrule(found, added, self.rules, self.brands, data, self.threshold)
        rows = np.concatenate([found, added], dtype=FOUND)
        rows = rows[rows["score"] != _GONE]
        return np.take(rows, np.argsort(rows["start"], kind="stable"))


@kernel
def _spans(matches: Array, rows: Array) -> Array:
    spans = np.zeros(len(matches), FOUND)
    for index in range(len(matches)):
        span, match, first = spans[index], matches[index], rows[matches[index]["first"]]
        span["post"], span["label"], span["zone"] = match["post"], match["phrase"], first["zone"]
        span["start"], span["end"] = first["start"], rows[match["last"] - 1]["end"]
    return spans


@step
def _is_beside(found: Array, index: int, span: Array, brands: Array, data: Array, threshold: float) -> bool:
    """Whether a span only adds a word to the mention at `index`, as a chassis code does to a model's name."""
    if not 0 <= index < len(found):
        return False
    row = found[index - widened(found[index]["rank"])]  # An alternative stands for its mention.
    gap = min(row["end"], span["end"])
    adjoins = row["post"] == span["post"] and max(row["start"], span["start"]) == gap + 1
    same_brand = row["label"] != NO_LABEL and brands[row["label"]] == brands[span["label"]]
    return bool(adjoins and data[gap] == _SPACE and same_brand and row["score"] >= threshold)


@kernel
def _overrule(found: Array, spans: Array, rules: Array, brands: Array, data: Array, threshold: float) -> None:
    """Mark as _GONE the rows of `found` that a rule removes, and those of `spans` that become no mention."""
    first = 0
    for span in spans:
        rule = rules[span["label"]]
        span["label"], span["score"] = rule["label"], _GONE
        while first < len(found) and found[first]["end"] <= span["start"]:
            first += 1
        stop, best, linked, outreached = first, 0.0, False, False
        while stop < len(found) and found[stop]["start"] < span["end"]:
            row = found[stop]
            if row["rank"] == 0 and row["score"] >= threshold:
                outreached |= row["start"] < span["start"] or row["end"] > span["end"]
                linked |= row["label"] != NO_LABEL
            best, stop = max(best, row["score"]), stop + 1
        if outreached or (rule["action"] == KEEP and (linked or not rule["adds"])):
            continue
        is_mention = stop > first and best >= threshold
        trails = _is_beside(found, first - 1, span, brands, data, threshold)
        leads = _is_beside(found, stop, span, brands, data, threshold)
        if rule["adds"] and (is_mention or not (trails or leads)):
            span["score"] = 1.0
        elif rule["action"] == REPLACE and stop > first:
            span["score"] = best
        goes = False
        for index in range(first, stop):
            if found[index]["rank"] == 0:  # Its alternatives, which follow, share its fate.
                spared = rule["label"] != NO_LABEL and rule["label"] != found[index]["label"]
                goes = rule["action"] != DROP or not spared
            if goes:
                found[index]["score"] = _GONE


def corrected_names(census: Census, corrections: Sequence[Correction]) -> list[Name]:
    """The learned names as they stand after the corrections. Counts remain those of learning."""
    if not corrections:
        return list(census.names)
    groups = grouped(census.names)
    for one in corrections:
        key, action = name_key(one.name), action_of(one, census)
        rows = groups.get(key, [])
        if action == DROP:
            groups[key] = [row for row in rows if one.product not in (None, row.product)]
            continue
        if action == REPLACE:
            rows = [row._replace(product=one.product) for row in rows]
            rows = rows or [Name(one.name, one.product, 0, 0, 1.0, 0, (one.name.lower(),))]
            rows = [row._replace(users=row.users if row is rows[0] else 0) for row in rows]
        groups[key] = [row._replace(decision=one.decision) for row in rows]
    return pooled([row for rows in groups.values() for row in rows])
