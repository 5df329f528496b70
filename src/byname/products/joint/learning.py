"""Learn a linker from a catalog and an unlabelled forum."""

from byname.products.catalog import Catalog
from byname.products.forum import Forum
from byname.products.joint.context import Settings, settings_of
from byname.products.joint.counts import Counts, Tally
from byname.products.joint.estimates import Estimator, K
from byname.products.joint.lexicon import Lexicon, Lore
from byname.products.joint.model import JointModel, freeze
from byname.products.joint.rounds import Study
from byname.progress import stage


def learn_joint(forum: Forum, catalog: Catalog, lore: Lore | None = None, earlier: Counts | None = None) -> JointModel:
    lore, earlier = lore or Lore(), earlier or Counts()
    settings, words = settings_of(forum.batch), Tally.of(forum.body.rows["key"])
    study, counts = _fit(forum, settings, words, Lexicon.build(catalog, lore), earlier, Counts(), K.get("r1", 4), 0)
    if K.get("discover", 1):
        from byname.products.joint.discovery import discover, Findings, Coinage, Rule, Vocabulary
        from byname.products.joint.nicknames import find_nicknames
        findings = Findings.of(forum, Vocabulary.of(forum.batch.text, forum.body.rows), study, counts)
        lore |= discover(findings)
        nicknames = find_nicknames(findings, study.reading.words, study.weighing.around)
        sure = {n.text for n in nicknames if n.is_sure}
        lore = Lore(lore.brand_variants, tuple(p for p in lore.missing if p.model not in sure), tuple(c for c in lore.coinages if c.text not in sure))
        lore |= Lore(coinages=tuple(Coinage(n.product, n.text, Rule.NICKNAME) for n in nicknames if n.is_sure))
    study, counts = _fit(forum, settings, words, Lexicon.build(catalog, lore), earlier, counts, K.get("r2", 5), K.get("r3", 3))
    model = JointModel(catalog, forum.signatures, freeze(study, counts), lore, counts)
    model.study = study
    model.nicknames = nicknames if K.get("discover", 1) else []
    return model


def _fit(forum: Forum, settings: Settings, words: Tally, lexicon: Lexicon, earlier: Counts, known: Counts, rounds: int, refining: int) -> tuple[Study, Counts]:
    with stage("Learning names", rounds + refining + 1) as advance:
        study = Study(forum, settings, lexicon, words, earlier, known)
        counts = earlier + study.begin(words, earlier, known)
        for number in range(rounds + refining):
            advance(1)
            counts = earlier + study.round(words, counts, habits=number >= rounds)
    return study, counts
