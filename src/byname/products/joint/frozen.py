"""A linker's tables as a model stores them."""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.tables import CLASSES, Expecting, Reading, Weighing
from byname.tagging.folder import Stored
from byname.text.keys import amount_table, amounts_of, key_table, keys_of
from byname.text.phrases import Phrases
from byname.text.sequels import NO_SEQUELS


class Linker(NamedTuple):
    phrases: Phrases
    forms: Array
    reading: Reading
    weighing: Weighing
    expecting: Expecting

    def pack(self) -> dict[str, Array]:
        reading, weighing, expecting = self.reading, self.weighing, self.expecting
        boards, shares = amounts_of(expecting.boards)
        return {
            "prefixes": self.phrases.prefixes,
            "sequels": self.phrases.sequels,
            "forms": self.forms.view(np.uint8),
            "word_keys": reading.word_keys,
            "word_rates": reading.word_rates,
            "continuations": keys_of(reading.continuations, len(reading.leaders)),
            "leaders": reading.leaders,
            "cases": weighing.cases,
            "around": weighing.around,
            "entries": expecting.entries.view(np.uint8),
            "entities": expecting.entities.view(np.uint8),
            "sources": expecting.sources,
            "ages": expecting.ages,
            "shares_keys": boards,
            "shares": shares,
            **_pack_usage(weighing),
        }

    @staticmethod
    def unpack(stored: Stored, products: int) -> "Linker":
        entities = stored.records("entities", tables.ENTITY, label=range(tables.SILENT, products))
        known = range(len(entities))
        stored.records("entities", tables.ENTITY, brand=known, family=known)
        entries = stored.records("entries", tables.ENTRY, entity=known, family=known)
        listed = range(len(entries) + 1)
        forms = stored.records(
            "forms",
            tables.FORM,
            first=listed,
            minor=listed,
            last=listed,
            likeliest=known,
            kind=range(tables.KINDS),
        )
        if ((forms["first"] >= forms["minor"]) | (forms["minor"] > forms["last"])).any():
            raise ValueError("a form has no entries")
        word_keys, leaders = (
            stored.array("word_keys", np.uint64),
            stored.array("leaders", np.int32, within=known),
        )
        if len(word_keys) < CLASSES:
            raise ValueError("word_keys is too short")
        reading = Reading.of(
            word_keys,
            stored.array("word_rates", np.float32, word_keys.shape),
            stored.array("continuations", np.uint64, leaders.shape),
            leaders,
        )
        weighing = Weighing(
            stored.array("cases", np.float32, (tables.KINDS, tables.CASES)),
            stored.array("around", np.float32, (len(word_keys), tables.SIDES, tables.ROLES)),
            *_unpack_usage(stored),
        )
        sources, ages = (
            stored.array("sources", np.float32, (tables.SOURCES,)),
            stored.array("ages", np.float32, (tables.AGES,)),
        )
        boards = stored.array("shares_keys", np.uint64)
        shares = amount_table(boards, stored.array("shares", np.float32, boards.shape))
        expecting = Expecting(entries, entities, sources, ages, shares)
        filters = stored.array("prefixes", np.uint8), stored.array("sequels", np.uint64, default=NO_SEQUELS)
        phrases = Phrases.restore(forms["key"].copy(), *filters)
        return Linker(phrases, forms, reading, weighing, expecting)


def _pack_usage(weighing: Weighing) -> dict[str, Array]:
    """Surfaces, and then habits as rows that have only a COUNT."""
    surfaces, (habits, counts) = keys_of(weighing.surfaces, len(weighing.usage)), amounts_of(weighing.habits)
    rows = np.zeros((len(habits), tables.USAGE), np.float32)
    rows[:, tables.COUNT] = counts
    return {"usage_keys": np.concatenate([surfaces, habits]), "usage": np.concatenate([weighing.usage, rows])}


def _unpack_usage(stored: Stored) -> tuple[Array, Array, Array]:
    keys = stored.array("usage_keys", np.uint64)
    rows = stored.array("usage", np.float32, (len(keys), tables.USAGE))
    is_habit = rows[:, tables.RATE] == 0
    return (
        key_table(keys[~is_habit]),
        rows[~is_habit],
        amount_table(keys[is_habit], rows[is_habit, tables.COUNT]),
    )
