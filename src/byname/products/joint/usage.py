"""From counts to the tables that tell a mention from ordinary text by its look and its neighbours."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byname.kernels import Array
from byname.products.joint import grammar, tables
from byname.products.joint.counts import Counts, Tally
from byname.products.joint.estimates import PRIOR
from byname.products.joint.grammar import Rule
from byname.products.joint.lexicon import WEAK, Lexicon
from byname.products.joint.tables import CLASSES, Reading, Weighing, code_pattern
from byname.products.joint.words import ALWAYS_MODIFIERS, Words
from byname.products.numerals import has_digit
from byname.text.keys import amount_table, chain_all, key_table
from byname.text.phrases import phrase_keys

CASES = np.array(
    [  # lower, capital, upper, opening, shouted, mixed
        (0.2, 0.7, 0.03, 0.06, 0.01, 0.01),  # word
        (0.15, 0.05, 0.75, 0.02, 0.02, 0.01),  # letters
        (1, 1, 1, 1, 1, 1),  # number
        (0.5, 0.5, 0.5, 0.5, 0.5, 0.2),  # code
        (0.25, 0.6, 0.03, 0.06, 0.01, 0.05),  # phrase
    ]
)
"""How mentions are assumed to be cased. A code's case follows its maker's spelling, so it tells nothing."""
CASELESS = [tables.NUMBER, tables.CODE]

_DISCOUNT = 0.75  # Taken from each count of a neighbour, and given to those never seen.
# A surface with less than this share of ordinary uses is a name whose odd contexts are no second meaning.
_NAME = 0.1
_SEQUELS = 0.05  # Where this share of names end in a digit of their own, any name may get a sequel.
# A modifier counts if this share of the word's uses end a name: "mini" does, "screen" does not.
_IN_NAMES = 0.03


@dataclass(frozen=True)
class Usage:
    """The forum's words, as neighbours of spans."""

    lexical: Counts

    @cached_property
    def _known(self) -> Tally:
        return self.lexical.words.above(1).commonest_first()

    @cached_property
    def word_keys(self) -> Array:
        return np.concatenate([np.arange(CLASSES, dtype=np.uint64), self._known.keys])

    @cached_property
    def word_rates(self) -> Array:
        """Each word's rate with one occurrence left out, so that a word seen once is as new as any other."""
        classes = np.full(CLASSES, np.count_nonzero(self.lexical.words.values == 1) + 1.0)
        classes[tables.EDGE] = 0.5
        return np.asarray(np.concatenate([classes, self._known.values - 1]) / self.lexical.size, np.float32)

    @cached_property
    def neighbour_keys(self) -> Array:
        """The key of each cell of `Weighing.around`."""
        sides = chain_all(self.word_keys[:, None], np.arange(tables.SIDES))
        return chain_all(sides[:, :, None], np.arange(tables.ROLES))

    def reading(self, lexicon: Lexicon) -> Reading:
        (patterns, leaders), modifiers = _patterns(lexicon), self._modifiers(lexicon)
        continuations, leaders = np.concatenate([patterns, modifiers]), np.pad(leaders, (0, len(modifiers)))
        return Reading.of(self.word_keys, self.word_rates, continuations, leaders)

    def _modifiers(self, lexicon: Lexicon) -> Array:
        """A key for each brand with each modifier that the forum, if it uses the word, uses in names."""
        entities = lexicon.entities
        pairs = [
            (brand, word)
            for brand in np.unique(entities.brands).tolist()
            for word in sorted(entities.ranges[entities.names[brand].brand].modifiers)
            if len(word) > 1
        ]
        words = phrase_keys(word for _, word in pairs)
        in_names = (self.lexical.tails.at(words) + 1) / (self.lexical.words.at(words) + PRIOR) >= _IN_NAMES
        in_names |= np.array([word in ALWAYS_MODIFIERS for _, word in pairs])
        return np.asarray(chain_all(np.array([brand for brand, _ in pairs]), words)[in_names])

    def weighing(self, counts: Counts) -> Weighing:
        cased = counts.cases.at(np.arange(CASES.size)).reshape(CASES.shape)
        cases = (cased + PRIOR * CASES) / (cased.sum(axis=1, keepdims=True) + PRIOR)
        cases[CASELESS] = CASES[CASELESS]
        surfaces, habits = (tally.above(1).commonest_first() for tally in (counts.surfaces, counts.habits))
        return Weighing(
            cases.astype(np.float32),
            self._around(counts),
            key_table(surfaces.keys),
            self._usage(surfaces, counts, len(habits.keys) > 0),
            amount_table(habits.keys, habits.values - 1),
        )

    def _around(self, counts: Counts) -> Array:
        """Each role's neighbours, smoothed towards those of all ordinary text."""
        seen = counts.neighbours.at(self.neighbour_keys)
        anywhere = (
            np.concatenate([np.full(CLASSES, 0.005), self.word_rates[CLASSES:]]) * self.lexical.size * 0.01
        )
        pooled = seen[:, :, : tables.MENTION].sum(axis=2, keepdims=True) + anywhere[:, None, None]
        kept = np.maximum(seen - _DISCOUNT, 0)
        spare = (seen - kept).sum(axis=0) + PRIOR
        return np.asarray(
            (kept + spare * pooled / pooled.sum(axis=0)) / (kept.sum(axis=0) + spare), np.float32
        )

    def _usage(self, surfaces: Tally, counts: Counts, has_habits: bool) -> Array:
        occurrences, ordinary = surfaces.values, counts.ordinary.at(surfaces.keys)
        left_out = ordinary * (1 - 1 / occurrences) * np.minimum(1, ordinary / occurrences / _NAME)
        usage = np.zeros((len(surfaces.keys), tables.USAGE), np.float32)
        usage[:, tables.ORDINARY] = left_out / self.lexical.size
        usage[:, tables.COUNT] = left_out * (left_out > 1) * has_habits
        usage[:, tables.NAMED] = occurrences - ordinary
        usage[:, tables.RATE] = (occurrences - 1) / self.lexical.size
        return usage


def _patterns(lexicon: Lexicon) -> tuple[Array, Array]:
    """A key for each form that leads numbered models with such a number's pattern, and the form's entity."""
    entities = lexicon.entities
    patterns: defaultdict[tuple[Words, Words], set[int]] = defaultdict(set)
    for name, label in zip(entities.names, entities.labels.tolist(), strict=True):
        cut = next((cut for cut, word in enumerate(name.model) if has_digit(word)), None)
        if label >= 0 and cut is not None and (code := grammar.CODE.fullmatch(name.model[cut])):
            before, digits, after = map(len, code.groups())
            lengths = digits, digits + (digits == 1)  # The ninth is followed by a tenth.
            patterns[name.brand, name.model[:cut]] |= {
                code_pattern(before, length, after) for length in lengths
            }
    sequels = [
        name
        for name in entities.names
        if len(name.model) > 1 and len(name.model[-1]) == 1 and name.model[-1].isdigit()
    ]
    if len(sequels) >= _SEQUELS * len(entities.names):
        for name in entities.names:
            if name.model and not has_digit("".join(name.model)):
                patterns[name.brand, name.model].add(code_pattern(0, 1, 0))
    following = [sorted(patterns.get((name.brand, name.model), ())) for name in entities.names]
    leads = np.array([bool(some) for some in following])[lexicon.entity]
    leads &= ~lexicon.uses_rule(WEAK | Rule.NO_TAIL | Rule.MODEL_NUMBER | Rule.NUMERAL)
    leads &= (lexicon.kinds != tables.LETTERS)[lexicon.form] | entities.silent[lexicon.entity]
    triples = [
        (form, pattern, entity)
        for form, entity in zip(lexicon.form[leads].tolist(), lexicon.entity[leads].tolist(), strict=True)
        for pattern in following[entity]
    ]
    form, pattern, entity = np.array(triples, np.int32).reshape(-1, 3).T
    return chain_all(lexicon.keys[form], pattern), entity
