"""The tables of docs/gren.md: GREN beside the baselines of its thesis."""

from collections import Counter, defaultdict

import numpy as np
import polars as pl

from benchmarks.gren_baselines import LexicalLookup, TokenCrf, gren_nc_features, standard_features
from benchmarks.measure import DATA, table
from byname.evaluation.links import read_key, score_links
from byname.formats.posts import read_files
from byname.products.catalog import Catalog
from byname.products.forum import Forum
from byname.products.gren.features import DEFAULT_FEATURES, FEATURES
from byname.products.gren.learning import fit, prepare
from byname.products.gren.recogniser import NO, UNKNOWN, YES
from byname.text.folding import fold
from byname.text.phrases import Phrases, phrase_keys

PHONES = DATA / "phones"
SCORES = [f"{task} {measure}" for task in ("recognition", "link") for measure in ("P", "R", "F1")]


def load(name):
    forum = Forum.read(read_files([DATA / name / "posts.jsonl.gz"]))
    return forum, Catalog.read(DATA / name / "catalog.csv"), read_key(DATA / name / "dev.gold.jsonl")


def scores(tagger, key):
    scored = score_links((post.mentions, tagger.tag(post.text)) for post in key.values())
    return [value for s in (scored.recognition, scored.link) for value in (s.precision, s.recall, s.f1)]


def accuracy():
    forum, catalog, key = load("phones")
    work = prepare(forum, catalog)
    model = fit(forum, catalog, work, DEFAULT_FEATURES)
    methods(model, work, key, "phones")
    ablation(forum, catalog, work, key)
    stages(work)
    brand_variations(work)
    variations = keyed_variations(key)
    name_lists(model, work, forum, variations)
    candidate_recall(work, variations)
    small = Forum.read([forum.posts.filter(pl.col("id").is_in(list(key)))])
    model = fit(small, catalog, prepare(small, catalog), DEFAULT_FEATURES)
    rows = [["lexical look-up", *scores(LexicalLookup(model), key)], ["GREN", *scores(model, key)]]
    table(f"Learning from the key's {small.posts.height:,} phone posts alone", ["method", *SCORES], rows)

    forum, catalog, key = load("cars")
    work = prepare(forum, catalog)
    methods(fit(forum, catalog, work, DEFAULT_FEATURES), work, key, "cars")


def methods(model, work, key, name):
    rows = [
        ["lexical look-up", *scores(LexicalLookup(model), key)],
        ["standard-feature CRF", *scores(TokenCrf(model, work, standard_features), key)],
        ["GREN-NC", *scores(TokenCrf(model, work, gren_nc_features(work)), key)],
        ["GREN", *scores(model, key)],
    ]
    table(f"Methods on {name} (Figure 5.1)", ["method", *SCORES], rows)


def ablation(forum, catalog, work, key):
    rows = [
        [
            f"without {', '.join(left_out)}" if left_out else "all",
            *scores(fit(forum, catalog, work, set(FEATURES) - set(left_out)), key)[3:],
        ]
        for left_out in ([], ["L1"], ["L2"], ["G1"], ["G2"], ["N1", "N2"], ["L2", "G1"])
    ]
    table("Features (Table 5.4)", ["features", *SCORES[3:]], rows)


def stages(work):
    used = work.name_labels[np.unique(work.rewritten.mentions["phrase"])]
    rows = [
        ["threshold on users and on word counts", work.corpus.threshold],
        ["clustered words", len(work.clustering.paths)],
        ["candidate names that occur", len(used)],
        *(
            [name, int((used == label).sum())]
            for name, label in (("positive", YES), ("negative", NO), ("neither", UNKNOWN))
        ),
        ["training sentences", len(work.examples.bounds) - 1],
        *(
            [f"{name} mentions in them", int((work.examples.labels == label).sum())]
            for name, label in (("positive", YES), ("negative", NO))
        ),
    ]
    table("Stages (section 5.2)", ["what", "count"], [[name, f"{count:,}"] for name, count in rows])


def brand_variations(work):
    branding = work.branding
    counts = Counter(branding.owners[variation] for variation in branding.mentions["phrase"].tolist())
    rows = [
        [brand, ", ".join(word for word in branding.variations[brand] if word != fold(brand)) or "none"]
        for brand, _ in counts.most_common(14)
    ]
    table("Variations of the brands named most (Table 5.2)", ["brand", "variations"], rows)


def keyed_variations(key):
    """For each product in the answer key, most mentioned first: a spelling of each name, by phrase key."""
    names = defaultdict(list)
    for post in key.values():
        for answer in post.mentions:
            if answer.product and not answer.ignore:
                names[answer.product].append(post.text[answer.start : answer.end])
    ranked = sorted(names, key=lambda product: (-len(names[product]), product))
    return {
        product: dict(zip(phrase_keys(names[product]).tolist(), names[product], strict=True))
        for product in ranked
    }


def average_precision(ranked, relevant):
    ranks = [rank for rank, name in enumerate(ranked, 1) if name in relevant]
    return float(np.mean([hits / rank for hits, rank in enumerate(ranks, 1)])) if ranks else 0.0


def name_lists(model, work, forum, variations):
    names, keys = model.candidates, model.candidates.phrases.keys
    used = np.unique(work.rewritten.mentions["phrase"])
    used = used[np.argsort(-names.confidences[used], kind="stable")]
    recognised = set(phrase_keys(model.tag_frame(forum.posts)["text"].unique()).tolist())
    rows = []
    for product, wanted in list(variations.items())[:20]:
        listed = keys[used[names.products[used] == model.labels.index(product)]].tolist()
        covered = len(wanted.keys() & listed)
        precisions = (
            average_precision(ranked, wanted) for ranked in (listed, filter(recognised.__contains__, listed))
        )
        rows.append([product, len(wanted), covered, covered / len(wanted), *precisions])
    rows.append(["average", *np.mean([row[1:] for row in rows], axis=0).tolist()])
    table(
        "Name lists (Table 5.1)",
        ["product", "names in the key", "in its list", "recall", "AP", "AP, recognised names"],
        rows,
    )


def candidate_recall(work, variations):
    corpus, products = work.corpus, list(variations)
    rows = []
    for title, chosen in (("the 20 above", products[:20]), ("the others", products[20:]), ("all", products)):
        names = list({key: name for product in chosen for key, name in variations[product].items()}.values())
        matches = Phrases.of(names).match(corpus.tokens)
        uses = np.unique(np.stack([matches["phrase"], corpus.users[matches["post"]]]), axis=1)
        wide = np.bincount(uses[0], minlength=len(names)) >= corpus.threshold
        found = int((work.candidates.numbers(names) >= 0)[wide].sum())
        rows.append([title, int(wide.sum()), found, found / wide.sum()])
    table("Candidate recall (Table 5.3)", ["products", "names in the key", "candidates", "recall"], rows)
