"""From counts to tables: the step of learning that follows each reading of the forum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.counts import Counts, Tally
from byname.products.joint.grammar import Rule
from byname.products.joint.lexicon import WEAK, Lexicon
from byname.products.joint.tables import CLASSES, SILENT, Expecting, Lookup, Reading, Weighing
from byname.products.joint.words import PLUS, has_digit
from byname.text.keys import chain_all, find_all, key_table
from byname.text.phrases import phrase_keys

import os, json
K = dict(grammar=20, slack=5, weak=30, unseen=1, pure=0.3, terse=0.1, role=1.0, modifier=0.03, board=20, minratio=2, pool=1, lead=0.2, excess=0.5, self=0.6, doubt=0.01, doubtw=0.1)
K.update(json.loads(os.environ.get("K", "{}")))

CASES = np.array(
    [  # lower, capital, upper, opening, shouted, mixed
        (0.2, 0.7, 0.03, 0.06, 0.01, 0.01),  # word
        (0.15, 0.05, 0.75, 0.02, 0.02, 0.01),  # letters
        (1, 1, 1, 1, 1, 1),  # number
        (0.5, 0.5, 0.5, 0.5, 0.5, 0.2),  # code
        (0.25, 0.6, 0.03, 0.06, 0.01, 0.05),  # phrase
    ]
)
_SOURCES = (0.25, 0.25, 0.2, 0.1, 0.1, 0.1)


def neighbour_keys(word_keys: Array) -> Array:
    """The key of each cell of `Weighing.around`."""
    sides = chain_all(word_keys[:, None], np.arange(tables.SIDES))
    return chain_all(sides[:, :, None], np.arange(tables.ROLES))


@dataclass(frozen=True)
class Estimator:
    """Estimates for one lexicon and one vocabulary, which stay the same from round to round."""

    lexicon: Lexicon
    words: Tally
    leads: Tally

    @cached_property
    def size(self) -> float:
        return max(float(self.words.values.sum()), 1.0)

    @cached_property
    def entry_keys(self) -> Array:
        return chain_all(self.lexicon.keys[self.lexicon.form], self.lexicon.entities.keys[self.lexicon.entity])

    @cached_property
    def word_keys(self) -> Array:
        return np.concatenate([np.arange(CLASSES, dtype=np.uint64), self.words.above(1).keys])

    @cached_property
    def word_rates(self) -> Array:
        """Each word's rate with one occurrence left out, so that a word seen once is as new as any other."""
        classes = np.full(CLASSES, (np.count_nonzero(self.words.values == 1) + 1) / self.size)
        classes[tables.EDGE] = 0.5 / self.size
        return np.concatenate([classes, (self.words.above(1).values - 1) / self.size]).astype(np.float32)

    @cached_property
    def core(self) -> Array:
        """Whether each entry is its entity's name with at most the brand, series or tail left off."""
        rules, kinds = self.lexicon.rules, self.lexicon.kinds[self.lexicon.form]
        return np.asarray((rules & WEAK == 0) & ((rules & Rule.AFFIX == 0) | (kinds != tables.NUMBER)))

    @cached_property
    def anchors(self) -> Array:
        """Whether each entry is too particular to be ordinary text: a core name with its brand, or an alias."""
        lexicon = self.lexicon
        named = lexicon.rules & (Rule.BRANDED | Rule.ALIAS) != 0
        # A word that is seldom anything but the start of a name, such as an "iPhone", is as good as a brand.
        phrases = np.flatnonzero((lexicon.kinds == tables.PHRASE) & (lexicon.sizes > 1))
        first = phrase_keys(lexicon.texts[form].partition(" ")[0] for form in phrases.tolist())
        led = np.zeros(len(lexicon.keys), bool)
        led[phrases] = (self.leads.at(first) + 0.5) / (self.words.at(first) + 2) > K["lead"]
        named |= (led & (self.by_form(self.core & (lexicon.entities.labels != SILENT)[lexicon.entity]) <= 1))[lexicon.form]
        terse = (lexicon.rules & Rule.BRAND_VARIANT != 0) & (lexicon.kinds != tables.PHRASE)[lexicon.form]
        return np.asarray(self.core & named & ~terse)

    @cached_property
    def numbered(self) -> Array:
        """Whether each entry is a core name with a number, long enough for its contexts to vouch for it."""
        lexicon = self.lexicon
        long = np.array([has_digit(text) and len(text) - text.count(" ") > 2 for text in lexicon.texts])
        return np.asarray(self.core & (long & ~self.terse)[lexicon.form] & (lexicon.rules & Rule.NO_TAIL == 0))

    @cached_property
    def terse(self) -> Array:
        return np.array([len(text) < 2 or (len(stem := text.removesuffix(f" {PLUS}")) < 3 and stem.isdigit()) for text in self.lexicon.texts])

    @cached_property
    def prior(self) -> Array:
        """P(form | entity) by the grammar alone."""
        lexicon = self.lexicon
        weight = lexicon.weight * np.where(self.terse, K["terse"], 1.0)[lexicon.form]
        return np.asarray(weight / self.by_entity(weight)[lexicon.entity])

    def by_entity(self, values: Array) -> Array:
        return np.bincount(self.lexicon.entity, values, len(self.lexicon.entities))

    def by_form(self, values: Array) -> Array:
        return np.bincount(self.lexicon.form, values, len(self.lexicon.keys))

    def by_brand(self, values: Array) -> Array:
        """For each entity, the sum over the products of its brand."""
        entities = self.lexicon.entities
        return np.bincount(entities.brands, values * (entities.labels != SILENT), len(entities))[entities.brands]

    def credible(self, uses: Array, occurrences: Array, timeliness: Array | float = 1.0) -> tuple[Array, Array]:
        """Each entry's uses, cut down to what can be vouched for, and the most that its entity's anchors vouch for.

        An obscure "Speed" would otherwise swallow the ordinary word. How many short names go with one full
        name is the forum's own habit, so a forum that only ever says "the 930" keeps them all.
        """
        lexicon, silent = self.lexicon, self.lexicon.entities.labels == SILENT
        kinds = lexicon.kinds[lexicon.form]
        anchored = self.by_entity(uses * self.anchors)
        ratio = np.full(tables.KINDS, float(K["minratio"]))
        short = self.core & ~self.anchors & ~silent[lexicon.entity] & (uses >= 1)
        for kind in np.unique(kinds[short]):
            shortened = self.by_entity(uses * (short & (kinds == kind)))
            support = anchored[shortened > 0]
            typical = np.quantile(shortened[shortened > 0] / (support + 1), 0.5, weights=np.sqrt(support) + 0.01, method="inverted_cdf")
            ratio[kind] = max(ratio[kind], typical)
        evident = (self.by_form(uses) > K["self"] * occurrences)[lexicon.form] & short & ~self.terse[lexicon.form]
        ratio = np.maximum(ratio, K["pool"] * uses[evident].sum() / (anchored.sum() + 1))
        self.__dict__["ratio"] = ratio
        pure = (self.by_form(uses) > K["self"] * occurrences)[lexicon.form] & self.numbered
        granted = K["unseen"] * self.unseen(anchored + self.by_entity(uses * pure), timeliness)
        support = np.where(silent, self.by_brand(anchored), anchored) + granted
        limit = np.where(self.anchors, np.inf, K["slack"] * ratio[kinds] * support[lexicon.entity] * np.sqrt(lexicon.weight))
        core = np.where(pure, uses, np.minimum(uses, limit))
        support = self.by_entity(core * self.core) + granted
        limit = np.where(self.core, limit, K["weak"] * lexicon.weight * support[lexicon.entity])
        return self.share_with_series(np.where(self.core, core, np.minimum(uses, limit))), limit

    @cached_property
    def namesakes(self) -> tuple[Array, Array, Array, Array]:
        """Pairs of a product and a model of the series that is named like it; and pairs of their entries."""
        entities, lexicon = self.lexicon.entities, self.lexicon
        listed = [(entity, name) for entity, name in enumerate(entities.names) if entities.labels[entity] != SILENT]
        first = {name[:2]: entity for entity, name in listed if not name.qualifier and name.model in entities.ranges[name.brand].series}
        members = [(first[name.brand, name.model[:cut]], entity) for entity, name in listed for cut in range(1, len(name.model)) if (name.brand, name.model[:cut]) in first]
        twin = np.full(len(entities), -1)
        for entity in np.flatnonzero(entities.labels == SILENT).tolist():
            twin[entity] = first.get(entities.names[entity][:2], -1)
        series = np.flatnonzero(twin[lexicon.entity] >= 0)
        own = find_all(key_table(self.entry_keys), chain_all(lexicon.keys[lexicon.form[series]], entities.keys[twin[lexicon.entity[series]]]))
        product, member = np.array(members, np.int64).reshape(-1, 2).T
        return product, member, own[own >= 0], series[own >= 0]

    def share_with_series(self, uses: Array) -> Array:
        """A series' first model keeps the bare name for as long as the forum's talk is of its near successors."""
        product, member, own, series = self.namesakes
        mentions, years = self.by_entity(uses), self.lexicon.entities.years
        near = years[member] <= years[product] + 2
        share = (np.bincount(product, mentions[member] * near, len(years)) + 1) / (np.bincount(product, mentions[member], len(years)) + 1)
        share = 0.85 * share[self.lexicon.entity[own]] * (self.lexicon.rules[own] & Rule.PLURAL == 0)
        pooled = uses[own] + uses[series]
        uses[own], uses[series] = pooled * share, pooled * (1 - share)
        return uses

    def expecting(self, counts: Counts) -> tuple[Array, Expecting, Array]:
        """The FORM table and the expectations, and which entry of the lexicon each ENTRY row is."""
        lexicon, silent = self.lexicon, self.lexicon.entities.labels == SILENT
        counted, occurrences = counts.uses.at(self.entry_keys), counts.occurrences.at(lexicon.keys)
        ages, timeliness = self.ages(counts)
        uses, limit = self.credible(counted, occurrences, timeliness)
        vouched = self.by_form(np.minimum(limit, 1e9) * (self.core | (lexicon.kinds == tables.CODE)[lexicon.form] & (lexicon.rules & Rule.FRAGMENT == 0)))
        vouched *= (lexicon.kinds != tables.NUMBER) & ~self.terse
        doubt = np.maximum(1 - vouched / np.maximum(occurrences, 1), np.where(lexicon.kinds <= tables.LETTERS, K["doubtw"], K["doubt"]))
        mentions = self.by_entity(uses)
        unseen = self.unseen(mentions, timeliness)
        # An occurrence is no evidence for itself: leave out one post's worth of each form.
        own = uses / np.maximum(counts.posts.at(lexicon.keys), 1)[lexicon.form]
        others = np.maximum(mentions[lexicon.entity] - own, 0)
        weight = (others + unseen[lexicon.entity]) * (uses - own + K["grammar"] * self.prior) / (others + K["grammar"])
        popularity = mentions + unseen
        total = popularity[~silent].sum()
        order = np.lexsort((-weight, lexicon.form))
        entries = np.zeros(len(order), tables.ENTRY)
        entries["entity"] = lexicon.entity[order]
        entries["rate"] = (weight / popularity[lexicon.entity] * total / self.size)[order]
        entities = np.zeros(len(lexicon.entities), tables.ENTITY)
        for name, values in vars(lexicon.entities).items():
            if name[:-1] in ("key", "label", "brand", "year"):
                entities[name[:-1]] = values
        entities["of_forum"] = popularity / total / timeliness
        entities["of_brand"] = popularity / self.by_brand(popularity) / timeliness
        entities["on_boards"] = (mentions >= 2) & ~silent
        explained, chances = counts.sources.at(np.arange(2 * tables.SOURCES)).reshape(2, -1)
        sources = (explained + 20 * np.array(_SOURCES)) / (chances + 20)
        sources = (sources / sources.sum()).astype(np.float32)
        expecting = Expecting(entries, entities, sources, ages.astype(np.float32), self.boards(counts, entities))
        forms = self.forms(entries)
        forms["uses"], forms["doubt"] = self.by_form(counted), doubt
        forms["excess"] = K["excess"] * np.maximum(1 - self.by_form(np.maximum(np.minimum(limit, 1e9), uses)) / np.maximum(occurrences, 1), 0)
        return forms, expecting, order

    def forms(self, entries: Array) -> Array:
        lexicon = self.lexicon
        forms = np.zeros(len(lexicon.keys), tables.FORM)
        forms["key"], forms["kind"], forms["size"], forms["cases"] = lexicon.keys, lexicon.kinds, lexicon.sizes, 255
        forms["last"] = np.cumsum(self.by_form(np.ones(len(entries))))
        forms["first"][1:] = forms["last"][:-1]
        forms["most"] = np.maximum.reduceat(entries["rate"], forms["first"])
        forms["plural"] = self.by_form(lexicon.rules & Rule.PLURAL == 0) == 0
        forms["nickname"] = self.by_form(lexicon.rules == Rule.NICKNAME) > 0
        return forms

    def unseen(self, mentions: Array, timeliness: Array) -> Array:
        """The mentions that each entity is granted beforehand: in all, one for each product that has any."""
        products = self.lexicon.entities.labels != SILENT
        share = np.sqrt(self.by_brand(mentions) + 1) * np.sqrt(timeliness)
        unseen = share / share[products].sum() * (np.count_nonzero(mentions[products] > 0.5) + 5)
        return np.where(products, unseen, np.maximum(unseen, 0.1 * self.by_brand(mentions + unseen)))

    def ages(self, counts: Counts) -> tuple[Array, Array]:
        """How much more a product of each age is talked about, and each entity's mean of that over the forum's dates."""
        released = self.lexicon.entities.years
        posted_years, years = np.unique(counts.dates.keys >> 16).astype(np.int64), np.unique(released[released > 0])
        seen = counts.dates.at(posted_years[:, None] << 16 | years)
        if seen.sum() < 1:
            return np.ones(tables.AGES), np.ones(len(released))
        age = np.clip(posted_years[:, None] - years + tables.UNRELEASED, 0, tables.AGES - 1)
        observed = np.bincount(age.ravel(), seen.ravel(), tables.AGES)
        when, curve = seen.sum(axis=1) / seen.sum(), np.ones(tables.AGES)
        # Fit the curve against how many products there are of each age, since few years of posts cannot
        # tell an old product from an unpopular one.
        stock = np.bincount(np.searchsorted(years, released[released > 0]), minlength=len(years))
        for _ in range(10):
            expected = seen.sum(axis=1, keepdims=True) * stock / (curve[age] @ stock)[:, None]
            expected = np.bincount(age.ravel(), expected.ravel(), tables.AGES)
            curve = (observed + 2) / (expected + 2)
        mean = when @ curve[age]
        timeliness = np.where(released > 0, mean[np.searchsorted(years, released).clip(max=len(years) - 1)], 1.0)
        return curve, timeliness

    def boards(self, counts: Counts, entities: Array) -> Lookup:
        boards = counts.board_totals.above(2)
        keys = chain_all(boards.keys[:, None], entities["key"][entities["on_boards"] > 0])
        shares = np.maximum(counts.boards.at(keys) - 1, 0) / boards.values[:, None]
        trust = boards.values / (boards.values + K["board"])
        return lookup(np.concatenate([boards.keys, keys[shares > 0]]), np.concatenate([trust, shares[shares > 0]]))

    def weighing(self, counts: Counts, *, habits: bool) -> Weighing:
        cased = counts.cases.at(np.arange(tables.KINDS * tables.CASES)).reshape(tables.KINDS, -1)
        cases = (cased + 20 * CASES) / (cased.sum(axis=1, keepdims=True) + 20)
        cases[[tables.NUMBER, tables.CODE]] = CASES[[tables.NUMBER, tables.CODE]]
        seen = counts.neighbours.at(self.neighbour_keys)
        seen = np.maximum(seen - np.minimum(seen, 0.75), 0), seen
        pooled = seen[1].sum(axis=2, keepdims=True) + self.size * 0.01 * self.background[:, None, None]
        pooled /= pooled.sum(axis=0)
        spare = (seen[1] - seen[0]).sum(axis=0) + 20
        around = (seen[0] + spare * pooled) / (seen[0].sum(axis=0) + spare)
        occurrences, ordinary = counts.surfaces.values, counts.ordinary.at(counts.surfaces.keys)
        left_out = ordinary * np.maximum(occurrences - 1, 0) / np.maximum(occurrences, 1)
        # A surface that is a name most of the time is a name: its odd contexts are no second meaning.
        left_out *= np.minimum(1, ordinary / np.maximum(occurrences, 1e-9) / K["pure"])
        surfaces = np.stack([left_out / self.size, np.where(habits & (left_out > 1), left_out, 0), occurrences - ordinary, np.maximum(occurrences - 1, 0) / self.size], axis=1)
        common = counts.habits.above(1) if habits else Tally()
        cells = np.stack([np.zeros(len(common.keys)), common.values - 1, np.zeros(len(common.keys)), np.zeros(len(common.keys))], axis=1)
        kept = occurrences > 1
        ordinary = lookup(np.concatenate([counts.surfaces.keys[kept], common.keys]), np.concatenate([surfaces[kept], cells]))
        return Weighing(cases.astype(np.float32), around.astype(np.float32), ordinary)

    @cached_property
    def background(self) -> Array:
        rates = self.word_rates.astype(np.float64)
        rates[:CLASSES] = 0.005
        return rates

    @cached_property
    def neighbour_keys(self) -> Array:
        return neighbour_keys(self.word_keys)

    def reading(self, counts: Counts) -> Reading:
        patterns, leaders = self.lexicon.continuations()
        table = key_table(np.concatenate([patterns, self.modifiers(counts)]))
        leaders = np.concatenate([leaders, np.zeros(len(table), np.int32)])
        return Reading(key_table(self.word_keys[CLASSES:]), self.word_keys, self.word_rates, table, leaders)

    def modifiers(self, counts: Counts) -> Array:
        """A key for each brand with each modifier that the forum, if it uses the word, uses in names."""
        lexicon, entities = self.lexicon, self.lexicon.entities
        uses = self.by_form(counts.uses.at(self.entry_keys) * (self.core & (entities.labels >= 0)[lexicon.entity]))
        endings = np.flatnonzero((uses > 0.01) & (lexicon.sizes > 1))
        in_names = Tally.of(phrase_keys(lexicon.texts[form].split()[-1] for form in endings.tolist()), uses[endings])
        pairs = [
            (brand, word)
            for brand in np.unique(entities.brands).tolist()
            for word in sorted(entities.ranges[entities.names[brand].brand].modifiers)
            if len(word) > 1
        ]
        words = phrase_keys(word for _, word in pairs)
        named = (in_names.at(words) + 1) / (self.words.at(words) + 20) >= K["modifier"]
        named |= np.array([word == PLUS for _, word in pairs])
        return chain_all(entities.keys[[brand for brand, _ in pairs]], words)[named]


def lookup(keys: Array, values: Array) -> Lookup:
    return Lookup(key_table(keys), values.astype(np.float32))
