"""Learned names for tools that match keywords and know no context."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from byname.products.names import Name

LEAST_SHARE = 0.8
"""Of a name's uses that must mean the product for it to serve as a keyword: "6" and "fit" do not."""

Syntax = Literal["query", "lucene"]


def keywords(names: Iterable[Name], least_share: float = LEAST_SHARE) -> dict[str, list[str]]:
    """Each product's catalog name, and the spellings of the names that mean it wherever they stand."""
    found = defaultdict[str, list[str]](list)
    for name in names:
        if name.product is not None:
            is_new = not name.mentions  # Given by a correction.
            safe = name.spellings if is_new or name.share >= least_share else ()
            found[name.product] += [name.product.lower(), *safe]
    return {product: list(dict.fromkeys(spellings)) for product, spellings in found.items()}


def spacy_patterns(spellings: dict[str, list[str]]) -> Iterator[dict[str, Any]]:
    """Phrase patterns for an EntityRuler with `phrase_matcher_attr="LOWER"`; spaCy tokenises them itself."""
    for product, phrases in spellings.items():
        for phrase in phrases:
            yield {"label": "PRODUCT", "pattern": phrase, "id": product}


def boolean_query(phrases: Sequence[str], syntax: Syntax = "query") -> str:
    """Phrases joined by OR. Quoting keeps a name such as `one (m8)` or `not` from being read as operators.

    Lucene escapes a quotation mark with a backslash. Listening tools have no escape, and take `*` and `?`
    for wildcards even in a phrase; they index none of these characters, so a space stands for each.
    """
    if syntax == "lucene":
        safe = [re.sub(r'["\\]', r"\\\g<0>", phrase) for phrase in phrases]
    else:
        safe = [re.sub(r'["“”„\\*?{}]', " ", phrase) for phrase in phrases]
    terms = dict.fromkeys(" ".join(phrase.split()) for phrase in safe)
    return "(" + " OR ".join(f'"{term}"' for term in terms if term) + ")"
