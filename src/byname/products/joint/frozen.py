"""A linker's tables as a model stores them."""

from typing import NamedTuple

import numpy as np

from byname.kernels import Array
from byname.products.joint import tables
from byname.products.joint.tables import CLASSES, Expecting, Lookup, Reading, Weighing
from byname.tagging.folder import Stored
from byname.text.keys import key_table, keys_of
from byname.text.phrases import Phrases


class Linker(NamedTuple):
    phrases: Phrases
    forms: Array
    reading: Reading
    weighing: Weighing
    expecting: Expecting

    def pack(self) -> dict[str, Array]:
        reading, weighing, expecting = self.reading, self.weighing, self.expecting
        return {
            "prefixes": self.phrases.prefixes,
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
            **_pack_lookup("usage", weighing.ordinary),
            **_pack_lookup("shares", expecting.boards),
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
        reading = Reading(
            key_table(word_keys[CLASSES:]),
            word_keys,
            stored.array("word_rates", np.float32, word_keys.shape),
            key_table(stored.array("continuations", np.uint64, leaders.shape)),
            leaders,
        )
        weighing = Weighing(
            stored.array("cases", np.float32, (tables.KINDS, tables.CASES)),
            stored.array("around", np.float32, (len(word_keys), tables.SIDES, tables.ROLES)),
            _unpack_lookup(stored, "usage", tables.USAGE),
        )
        sources, ages = (
            stored.array("sources", np.float32, (tables.SOURCES,)),
            stored.array("ages", np.float32, (tables.AGES,)),
        )
        expecting = Expecting(entries, entities, sources, ages, _unpack_lookup(stored, "shares"))
        phrases = Phrases.restore(forms["key"].copy(), stored.array("prefixes", np.uint8))
        return Linker(phrases, forms, reading, weighing, expecting)


def _pack_lookup(name: str, lookup: Lookup) -> dict[str, Array]:
    return {f"{name}_keys": keys_of(lookup.table, len(lookup.values)), name: lookup.values}


def _unpack_lookup(stored: Stored, name: str, *width: int) -> Lookup:
    keys = stored.array(f"{name}_keys", np.uint64)
    return Lookup(key_table(keys), stored.array(name, np.float32, (len(keys), *width)))
