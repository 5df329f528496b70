"""The entity taggers beside CRFsuite.

`teacher` needs the extra of that name, a download and about an hour of CPU time. The encoder's vectors are
kept in the folder that BYNAME_BENCH_MEMO names, or else in a temporary one (5 GB).
"""

import gzip
import os
import sys
import tempfile
import time
import warnings
from functools import cache, partial
from pathlib import Path
from statistics import mean

import polars as pl

import byname
from benchmarks.entities_peers import Crf, NameLists, filter_features, spacy_ner, usual_features
from benchmarks.measure import DATA, best_time, side_by_side, table
from byname.clusters.paths import read_paths
from byname.entities.gazetteers import Gazetteers
from byname.entities.labels import rejoined
from byname.entities.training import train_weighted
from byname.evaluation.entities import evaluate_entities, folds_of, macro_f1, micro, predict, score_entities
from byname.formats.labelled import read_labelled
from byname.formats.messages import Span
from byname.tagging.sources import frames_of

TWEETS = DATA / "tweets"
ENGLISH = ["tweebank", "msm2013", "wnut16", "wnut17", "btc"]
MSM_TYPES = ["PER", "LOC", "ORG", "MISC"]
RITTER_TYPES = {"person": "PER", "geo-loc": "LOC"}
SEEDS = range(3)


@cache
def split(name, part):
    path = TWEETS / name / f"{part}.conll"
    return read_labelled(path) if path.exists() else None


@cache
def resources():
    return {
        "gazetteers": Gazetteers.of(TWEETS / "gazetteers"),
        "clusters": read_paths(TWEETS / "clusters.tsv.gz"),
    }


@cache
def crf_resources():
    return {"lists": NameLists(TWEETS / "gazetteers"), "paths": resources()["clusters"].paths}


@cache
def raw_tweets():
    with gzip.open(TWEETS / "unlabelled.txt.gz", "rt", encoding="utf-8", newline="\n") as lines:
        return list(dict.fromkeys(line.rstrip("\n") for line in lines))


def timed(work):
    """What `work` returns, and its CPU seconds."""
    began = time.process_time()
    return work(), time.process_time() - began


def span_f1(model, messages):
    if isinstance(model, Crf):
        return 100 * micro(score_entities((one, model.spans(one)) for one in messages).spans).f1
    return 100 * micro(evaluate_entities(model, messages).spans).f1


def mean_f1(models, messages):
    return f"{mean(span_f1(model, messages) for model in models):.1f}" if messages else "-"


def accuracy():
    """Span F1 on every set, with and without resources; `weighted` as a mean of three seeds."""
    byname.train(split("tweebank", "dev")[:50], **resources())  # Compiles the kernels.
    for title, names, ours, theirs in [
        ("labelled messages only", [*ENGLISH, "xlime-es", "xlime-it"], {}, {}),
        ("with gazetteers and clusters", ENGLISH, resources(), crf_resources()),
    ]:
        rows = []
        for name in names:
            train, dev, test = (split(name, part) for part in ("train", "dev", "test"))
            crf, crf_time = timed(partial(Crf, train, partial(usual_features, **theirs)))
            runs = [timed(partial(byname.train, train, seed=seed, **ours)) for seed in SEEDS]
            models = [model for model, _ in runs]
            filters = byname.train(train, method="filters", gazetteers=ours.get("gazetteers"))
            scores = [mean_f1(some, part) for part in (dev, test) for some in ([crf], models)]
            raw = mean_f1(models, [rejoined(one) for one in test or ()])
            share = mean(seconds for _, seconds in runs) / crf_time
            rows.append([name, *scores, raw, mean_f1([filters], test or dev), f"{share:.2f}"])
        header = ["set", "dev: CRFsuite", "dev: weighted", "test: CRFsuite", "test: weighted"]
        table(
            f"Entities, {title}", [*header, "test as raw text", "filters", "training time / CRFsuite's"], rows
        )


def own_clusters():
    """What `--unlabelled` alone buys: clusters and capitalisation from the raw tweets, with no gazetteers."""
    rows = []
    for name in "tweebank", "wnut17":
        model = byname.train(split(name, "train"), unlabelled=pl.DataFrame({"text": raw_tweets()}))
        rows.append([name, *(mean_f1([model], split(name, part)) for part in ("dev", "test"))])
    table("Entities, with unlabelled tweets only", ["set", "dev", "test"], rows)


def ritter():
    """Ritter et al.'s tweets, with only their people and places."""
    return [
        one._replace(
            spans=tuple(Span(a, b, RITTER_TYPES[kind]) for a, b, kind in one.spans if kind in RITTER_TYPES)
        )
        for one in split("wnut16", "train")
    ]


def cross_validated(train, messages, extra=()):
    """Five folds' pooled scores, and the mean CPU seconds of training. `extra` serves PER and LOC alone."""
    pairs, seconds = [], []
    for training, held_out in folds_of(messages, 5):
        said = [[] for _ in held_out]
        for types, more in [(("PER", "LOC"), extra), (("ORG", "MISC"), [])] if extra else [(MSM_TYPES, [])]:
            model, took = timed(partial(train, [*training, *more]))
            found = map(model.spans, held_out) if isinstance(model, Crf) else predict(model, held_out)
            for kept, spans in zip(said, found, strict=True):
                free = [
                    one for one in spans if all(one.end <= old.start or old.end <= one.start for old in kept)
                ]
                kept += [one for one in free if one.type in types]
            seconds.append(took)
        pairs += zip(held_out, map(sorted, said), strict=True)
    return score_entities(pairs), mean(seconds)


def paper():
    """The FS-NER paper's experiment: MSM2013's training file, five folds, by type."""
    with warnings.catch_warnings(action="ignore"):
        messages = read_labelled(DATA / "exports" / "msm2013-train.tsv")
    options = {"method": "filters", "gazetteers": resources()["gazetteers"], "precedence": MSM_TYPES}
    crf = partial(Crf, features=partial(filter_features, lists=crf_resources()["lists"]))
    filters = partial(byname.train, **options)
    filters(messages[:50]).tag("Compile the kernels")
    runs = [("CRF, the filters' features", crf, ()), ("CRF, with Ritter's tweets", crf, ritter())]
    for voting in "plain", "refined":
        for preset in "GTRM", "TRM", "NON", "CTX":
            runs.append((f"{preset}, {voting}", partial(filters, filters=preset, voting=voting), ()))
        runs.append((f"GTRM, {voting}, with Ritter's tweets", partial(filters, voting=voting), ritter()))
    runs.append(("weighted, same gazetteers", partial(byname.train, gazetteers=options["gazetteers"]), ()))

    results = [(name, *cross_validated(train, messages, extra)) for name, train, extra in runs]
    crf_seconds = results[0][2]
    rows = [
        [name, *(f"{100 * scores.tokens[kind].f1:.1f}" for kind in MSM_TYPES)]
        + [
            f"{100 * f1:.1f}"
            for f1 in (macro_f1(scores.tokens), macro_f1(scores.spans), micro(scores.spans).f1)
        ]
        + [f"{seconds / crf_seconds:.3f}"]
        for name, scores, seconds in results
    ]
    header = ["", *MSM_TYPES, "mean", "spans: mean", "spans: all", "training time / CRF's"]
    table("MSM2013, five folds: token F1 by type, then span F1", header, rows)


def teacher(names=ENGLISH[:4], seeds=SEEDS):
    """RoBERTa as the teacher, with all resources. A run's time counts its encoding, remembered or not."""
    from benchmarks.entities_memo import RememberingEncoder

    with tempfile.TemporaryDirectory() as scratch:
        encoder = RememberingEncoder(
            "FacebookAI/roberta-base", Path(os.environ.get("BYNAME_BENCH_MEMO", scratch))
        )
        results = {name: [] for name in names}
        for seed in seeds:
            for name in names:
                encoder.saved, posts = 0.0, frames_of(pl.DataFrame({"text": raw_tweets()}))
                options = {"unlabelled": posts, "teacher": encoder, "seed": seed, **resources()}
                model, seconds = timed(partial(train_weighted, split(name, "train"), **options))
                test = span_f1(model, split(name, "test")) if split(name, "test") else None
                results[name].append((span_f1(model, split(name, "dev")), test, seconds + encoder.saved))
                print(name, seed, results[name][-1], file=sys.stderr, flush=True)
    rows = []
    for name, runs in results.items():
        dev, test, seconds = zip(*runs, strict=True)
        each = ", ".join(f"{f1:.1f}" for f1 in dev)
        rows.append(
            [name, f"{mean(dev):.1f}", each, f"{mean(test):.1f}" if test[0] else "-", round(mean(seconds))]
        )
    table("Entities, with a teacher", ["set", "dev", "dev by seed", "test", "CPU seconds a run"], rows)


def speed():
    """Four types, one core, from raw and distinct tweets that no model has seen to spans."""
    train, tweets = split("msm2013", "train"), raw_tweets()[::2]
    frame, few = pl.DataFrame({"text": tweets}), tweets[::40]
    rows = []
    for title, ours, theirs in (
        ("no resources", {}, {}),
        ("gazetteers and clusters", resources(), crf_resources()),
    ):
        crf, crf_training = timed(partial(Crf, train, partial(usual_features, **theirs)))
        # Each with its number of tweets, its work and its training time.
        taggers = {
            "CRFsuite pipeline": (len(few), lambda crf=crf: list(map(crf.tag_raw, few)), crf_training),
            "CRFsuite's decoder alone": (len(few), crf.decoding(few), "-"),
        }
        for method, options in ("weighted", ours), ("filters", {"gazetteers": ours.get("gazetteers")}):
            fit = partial(byname.train, train, method=method, **options)
            tag = partial(fit().tag_frame, frame, threads=1)
            taggers[method] = len(tweets), tag, best_time(fit, clock=time.process_time)
        if not ours:
            nlp = spacy_ner(train[:300])
            taggers["spaCy's NER"] = 500, lambda nlp=nlp: list(nlp.pipe(few[:500])), "-"
        counts, works, trainings = zip(*taggers.values(), strict=True)
        rates = [count / seconds for count, seconds in zip(counts, side_by_side(*works), strict=True)]
        rows += [
            [name, title, f"{rate:,.0f}", f"{rate / rates[0]:.1f}", training]
            for name, rate, training in zip(taggers, rates, trainings, strict=True)
        ]
    header = ["tagger", "resources", "tweets/s", "times the pipeline", "training, CPU s"]
    table("Tagging entities on one core", header, rows)
