"""Learn a linker from a catalog and an unlabelled forum."""

from collections.abc import Sequence
from typing import NamedTuple

from byname.products.catalog import Catalog
from byname.products.explanation import Suggestion
from byname.products.forum import Forum
from byname.products.joint.counts import Counts, Tally
from byname.products.joint.discovery import discover
from byname.products.joint.findings import Findings
from byname.products.joint.freezing import freeze
from byname.products.joint.frozen import Linker
from byname.products.joint.lexicon import Lexicon
from byname.products.joint.lore import Lore
from byname.products.joint.model import JointModel
from byname.products.joint.nicknames import adopt, find_nicknames, suggest
from byname.products.joint.rounds import Study
from byname.progress import stage

# Whether each round counts habits. A surface's own neighbours can only be learned once its mentions have been
# told from the rest: learned sooner, they would explain the mentions away.
FIRST_READING = (False,) * 3
SECOND_READING = (False,) * 4 + (True,) * 4


class Learned(NamedTuple):
    linker: Linker
    lore: Lore
    counts: Counts
    suggestions: Sequence[Suggestion]


def learn_joint(forum: Forum, catalog: Catalog) -> JointModel:
    return JointModel(catalog, forum.signatures, *refine(forum, catalog, Lore(), Counts(), ()))


def refine(
    forum: Forum | None, catalog: Catalog, lore: Lore, earlier: Counts, suggested: Sequence[Suggestion]
) -> Learned:
    """Add a forum's posts to what earlier ones taught, for a catalog that may have grown."""
    with stage("Listing the catalog's names"):
        lexicon = Lexicon.build(catalog, lore)
    if forum is None:
        return Learned(freeze(lexicon, earlier), lore, earlier, suggested)
    words = Tally.of(forum.body.rows["key"])

    study = Study(forum, words, lexicon, earlier)
    counts = _read(study, earlier, FIRST_READING, "Finding the catalog's names")
    with stage("Finding new names"):
        findings = Findings.of(forum, study, counts)
        nicknames = find_nicknames(findings, study.reading.words, study.usage.weighing(counts).around)
        lore |= adopt(nicknames, discover(findings))
        del study, findings
        lexicon = Lexicon.build(catalog, lore)

    counts = _read(
        Study(forum, words, lexicon, earlier), counts, SECOND_READING, "Learning how names are used"
    )
    return Learned(freeze(lexicon, counts), lore, counts, suggest(nicknames, lore, suggested))


def _read(study: Study, known: Counts, rounds: Sequence[bool], name: str) -> Counts:
    with stage(name, len(rounds)) as advance:
        counts = study.begin(known)
        for habits in rounds:
            counts = study.round(counts, habits=habits)
            advance(1)
    return counts
