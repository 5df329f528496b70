"""The dictionary matchers that analysts use today, with the dictionaries that they would give them."""

import re
from collections import Counter

from byname.text.posts import Mention


def formal_names(catalog):
    """Each product's full name, its model name if that has several words, and its model numbers."""
    names = {}
    for product in catalog.products:
        short = [product.model] if " " in product.model else []
        for name in product.name, *short, *product.numbers:
            names.setdefault(name.lower(), product.name)
    return names


def generated_aliases(catalog, texts):
    """Names without brand or leading words, and without spaces, pruned and settled by counts in `texts`.

    An alias goes to the product whose full names are commonest. One that is a single word without a digit, or
    that has under three letters, must be capitalised in most of its uses.
    """
    owners = {}
    for product in catalog.products:
        words = re.sub(r"[()]", "", product.model).lower().split()
        numbered = next((place for place, word in enumerate(words) if re.search(r"\d", word)), len(words) - 1)
        for alias in {" ".join(words[start:]) for start in range(numbered + 1)} | set(
            map(str.lower, product.numbers)
        ):
            for spelled in alias, alias.replace(" ", ""), re.sub(r"(?<=[a-z]{3})(?=\d)", " ", alias):
                owners.setdefault(f"{product.brand.lower()} {spelled}", set()).add(product.name)
                if len(spelled) > 1 and not spelled.isdigit():
                    owners.setdefault(spelled, set()).add(product.name)
    branded = Dictionary(
        {alias: min(names) for alias, names in owners.items() if " " in alias and len(names) == 1}
    )
    fame = Counter(product for text in texts for _, _, product in branded.find(text))
    words = Counter(word for text in texts for word in re.findall(r"[^\W\d_]+", text))
    return {
        alias: max(sorted(names), key=lambda name: fame[name])
        for alias, names in owners.items()
        if not alias.isalpha() or words[alias] <= words[alias.title()] + words[alias.upper()]
    }


class Dictionary:
    """ahocorasick-rs over lower-cased text, leftmost longest, with a check for word boundaries."""

    def __init__(self, names):
        from ahocorasick_rs import AhoCorasick, MatchKind

        self.products = list(names.values())
        self.automaton = AhoCorasick(list(names), matchkind=MatchKind.LeftmostLongest)

    def find(self, text):
        text = text.lower()
        return [
            (start, end, self.products[name])
            for name, start, end in self.automaton.find_matches_as_indexes(text)
            if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum()
        ]

    def tag(self, text):
        return [Mention(start, end, text[start:end], 1.0, product) for start, end, product in self.find(text)]


def flashtext(names):
    from flashtext import KeywordProcessor

    processor = KeywordProcessor()
    for name, product in names.items():
        processor.add_keyword(name, product)
    return lambda text: processor.extract_keywords(text, span_info=True)
