"""GREN's stages in order."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from byname.errors import BynameError
from byname.kernels import Array
from byname.products.catalog import Catalog
from byname.products.forum import Forum
from byname.products.gren.branding import Branding
from byname.products.gren.candidates import Candidates, generate_candidates
from byname.products.gren.corpus import Clustering, Corpus
from byname.products.gren.examples import Examples, label_names, select_sentences
from byname.products.gren.features import DEFAULT_FEATURES, checked_features, train_recogniser
from byname.products.gren.model import GrenModel, Names
from byname.products.gren.normaliser import Links, focused_counts, normalise
from byname.products.gren.positives import discussed_brands, positive_names
from byname.products.gren.recogniser import YES
from byname.products.gren.rewriting import Rewritten, rewrite
from byname.progress import stage
from byname.text.folding import fold


@dataclass(frozen=True)
class Groundwork:
    """The result of every stage before the CRF. None of it depends on the choice of features."""

    corpus: Corpus
    clustering: Clustering
    branding: Branding
    candidates: Candidates
    name_labels: Array
    """YES for a positive name, NO for a negative one, else UNKNOWN."""
    links: Links
    rewritten: Rewritten
    examples: Examples
    second_clustering: Clustering


def learn_gren(
    forum: Forum,
    catalog: Catalog,
    *,
    negatives: Iterable[str] | None = None,
    features: str | Iterable[str] | None = None,
) -> GrenModel:
    """Learn from an unlabelled forum. `negatives` are names of no product, beside those it picks."""
    chosen = checked_features(DEFAULT_FEATURES if features is None else features)
    return fit(forum, catalog, prepare(forum, catalog, negatives=negatives), chosen)


def prepare(forum: Forum, catalog: Catalog, *, negatives: Iterable[str] | None = None) -> Groundwork:
    if isinstance(negatives, str):
        raise BynameError("negatives must be a list of names, not one string")
    given = [" ".join(fold(name).split()) for name in negatives or ()]
    corpus = Corpus.of(forum)
    brands = discussed_brands(corpus, catalog)
    clustering = corpus.cluster(corpus.tokens.rows)
    with stage("Finding candidate names"):
        branding = Branding.of(corpus, clustering, brands)
        positives = positive_names(corpus, catalog, branding)
        numbers = [fold(number) for product in catalog.products for number in product.numbers]
        candidates = generate_candidates(corpus, clustering, branding, [*positives, *numbers], given)
        rewritten = rewrite(candidates.phrases, corpus.tokens)
    with stage("Linking names to products"):
        owners = candidates.owners(positives)
        counts = focused_counts(corpus, rewritten.mentions, owners)
        links = normalise(catalog, candidates, branding, owners, counts)
    labels = label_names(candidates, owners, links, given)
    examples = select_sentences(rewritten, labels)
    second_clustering = corpus.cluster(rewritten.rows)
    return Groundwork(
        corpus, clustering, branding, candidates, labels, links, rewritten, examples, second_clustering
    )


def fit(forum: Forum, catalog: Catalog, work: Groundwork, features: Collection[str]) -> GrenModel:
    candidates, links, labels = work.candidates, work.links, work.name_labels
    recogniser = train_recogniser(
        work.corpus.texts, work.rewritten.rows, work.examples, candidates, work.second_clustering, features
    )
    names = Names(candidates.names, candidates.phrases, links.products, links.confidences, labels)
    return GrenModel(
        catalog, forum.signatures, names, recogniser.accepting(names.phrases.keys[labels == YES])
    )
