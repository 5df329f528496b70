"""Words of the forum that are a product's name misspelt, extended or cut short."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from jellyfish import metaphone
from rapidfuzz import process
from rapidfuzz.distance import OSA

from byname.products.joint import tables
from byname.products.joint.findings import Findings
from byname.products.joint.grammar import CODE, Rule
from byname.products.joint.lore import Coinage
from byname.products.joint.words import PLUS, split
from byname.products.numerals import has_digit
from byname.text.tokens import FIRST_UPPER

_MISSPELT, _CLIPPED = 3, 10  # The mentions from which a product's name is looked for in each state.
_SHORTEST = 5  # Letters in a word whose slips and clippings are not just other words.
_VARIANT = Rule.MODEL_NUMBER | Rule.AFFIX


def find_coinages(findings: Findings) -> Iterator[Coinage]:
    for source in _misspellings, _suffixed_codes, _continued_codes, _clippings, _infixed, _only_products:
        for entity, text, rules in source(findings):
            yield Coinage(findings.lexicon.entities.products[entity].name, text, int(rules))


def _misspellings(findings: Findings) -> Iterator[tuple[int, str, Rule]]:
    """A rarer word one slip from a word of a name; to end a numbered name, one that sounds alike."""
    entities, counts = findings.lexicon.entities, findings.counts
    by_letter, by_sound = defaultdict(list), defaultdict(list)
    for word in sorted(word for word in findings.unexplained if len(word) > 3 and word.isalpha()):
        by_letter[word[0]].append(word)
        by_sound[word[:2], metaphone(word)].append(word)
    for entity in findings.mentioned(_MISSPELT):
        brand, model, _ = entities.names[entity]
        for place, word in enumerate(model):
            others = set()
            if word.isalpha() and len(word) >= _SHORTEST:
                near = process.extract(
                    word, by_letter[word[0]], scorer=OSA.distance, score_cutoff=1, limit=None
                )
                others |= {other for other, _, _ in near if counts[other] < counts.get(word, 0)}
            if word.isalpha() and word != PLUS and place == len(model) - 1 and has_digit("".join(model)):
                others |= {
                    other for other in by_sound[word[:2], metaphone(word)] if abs(len(other) - len(word)) < 2
                }
            after_series = [cut for cut in range(1, place) if model[:cut] in entities.ranges[brand].series]
            for start in 0, *(cut for cut in after_series if not model[cut].isdigit()):
                for other in sorted(others - {word, f"{word}s"}):
                    yield (
                        entity,
                        " ".join((*model[start:place], other, *model[place + 1 :])),
                        Rule.MISSPELLING,
                    )


def _unexplained_codes(findings: Findings) -> Iterator[tuple[str, str, str]]:
    """The prefix, number and suffix of each unexplained word that is a code."""
    for code in filter(None, map(CODE.fullmatch, findings.unexplained)):
        if len(code[0]) > 2 and len(code[3]) <= 2 and (code[1] or code[3]):
            yield code[1], code[2], code[3]


def _model_numbers(findings: Findings) -> Iterator[tuple[int, str, str, str]]:
    """Each model number that is a code, with its product."""
    for entity, product in enumerate(findings.lexicon.entities.products):
        for code in filter(None, (CODE.fullmatch("".join(split(number))) for number in product.numbers)):
            yield entity, code[1], code[2], code[3]


def _suffixed_codes(findings: Findings) -> Iterator[tuple[int, str, Rule]]:
    """A model number with another suffix; a model's code too, where suffixes never make a model."""
    entities, stems = findings.lexicon.entities, defaultdict(set)
    for entity in findings.mentioned():
        name = entities.names[entity]
        written = [
            words[start:] for words in map(split, entities.products[entity].numbers) for start in (0, -1)
        ]
        if not entities.ranges[name.brand].lettered and name.model and name.model[-1][-1].isdigit():
            written.append(name.model[-1:])
        for code in filter(None, map(CODE.fullmatch, map("".join, written))):
            stems[code[1], code[2]].add(entity)
    suffixes = {(entities.brands[entity], suffix) for entity, _, _, suffix in _model_numbers(findings)}
    for prefix, number, suffix in _unexplained_codes(findings):
        for entity in sorted(stems.get((prefix, number), ())):
            # Without either, it is a quantity with its unit.
            if prefix or (entities.brands[entity], suffix) in suffixes:
                yield entity, prefix + number + suffix, _VARIANT


def _continued_codes(findings: Findings) -> Iterator[tuple[int, str, Rule]]:
    """A code in a run that only one product's model numbers follow: "440i" after "428i" and "435i"."""
    entities, mentioned = findings.lexicon.entities, set(findings.mentioned())
    runs: defaultdict[tuple[str, int], set[tuple[int, str]]] = defaultdict(set)
    suffixes = set()
    for entity, prefix, number, suffix in _model_numbers(findings):
        runs[prefix or number[0], len(number)].add((entity, number))
        suffixes.add((entities.brands[entity], suffix))
    for prefix, number, suffix in _unexplained_codes(findings):
        run = runs.get((prefix or number[0], len(number)), set())
        owners = {entity for entity, _ in run}
        for entity in owners & mentioned if len(run) > 1 and len(owners) == 1 else ():
            if not suffix or (entities.brands[entity], suffix) in suffixes:
                yield entity, prefix + number + suffix, _VARIANT


def _clippings(findings: Findings) -> Iterator[tuple[int, str, Rule]]:
    """What initials do not give: two letters of a word before its number, or a last word cut short."""
    for entity in findings.mentioned(_CLIPPED):
        model = findings.lexicon.entities.names[entity].model
        if len(model) < 2:
            continue
        if model[0].isalpha() and len(model[0]) >= _SHORTEST and has_digit(model[1]):
            for letter in sorted(set(model[0][1:])):
                if model[0][0] + letter + "".join(model[1:]) in findings.unexplained:
                    yield entity, model[0][0] + letter + " ".join(model[1:]), Rule.INITIALS
        for length in range(3, len(model[-1]) - 1 if model[-1].isalpha() else 0):
            if model[-1][:length] in findings.unexplained:
                yield entity, " ".join((*model[:-1], model[-1][:length])), Rule.NO_TAIL


def _infixed(findings: Findings) -> Iterator[tuple[int, str, Rule]]:
    """Where a model is just a number: a word glued between the brand and that number, with its initials."""
    numbered = defaultdict(list)
    for entity in findings.mentioned():
        name = findings.lexicon.entities.names[entity]
        if len(name.model) == 1 and len("".join(name.brand)) > 2:
            numbered[name.model[0]].append(("".join(name.brand), entity))
    for prefix, number, suffix in _unexplained_codes(findings):
        for brand, entity in numbered.get(number, ()):
            infix = prefix.removeprefix(brand)
            if infix != prefix and len(infix) not in (1, 2) and len(suffix) < 2:
                yield entity, f"{infix} {number}{suffix}".strip(), Rule.AFFIX
                if infix:
                    yield entity, f"{brand[0]}{infix[0]}{number}", Rule.INITIALS


def _only_products(findings: Findings) -> Iterator[tuple[int, str, Rule]]:
    """A brand that has one product, with the capitalised word that often follows it."""
    entities, rows, spans = findings.lexicon.entities, findings.forum.tokens.rows, findings.spans
    products = np.bincount(entities.brands[entities.labels >= 0], minlength=len(entities))
    spans = spans[
        (products[spans["entity"]] == 1) & (spans["case"] == tables.CAPITAL) & (spans["last"] < len(rows))
    ]
    for entity in findings.mentioned():
        following = spans["last"][spans["entity"] == entities.brands[entity]]
        words = Counter(findings.words_at(following[rows["shape"][following] & FIRST_UPPER != 0]))
        for word, count in words.most_common(1):
            if findings.is_habit(count, len(following)) and word != "".join(entities.names[entity].model[:1]):
                yield entity, " ".join((*entities.names[entity].brand, word)), Rule.ALIAS
