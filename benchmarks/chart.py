"""Draw the README's chart of accuracy against speed on the phone forum."""

from pathlib import Path

import byname
from benchmarks.linking import domains, methods
from benchmarks.measure import side_by_side
from benchmarks.peers import Dictionary, flashtext, formal_names
from benchmarks.speed import contenders, matching
from byname.text.posts import Mention

OUTPUT = Path(__file__).parents[1] / "docs" / "images" / "accuracy-speed.svg"


def points():
    """Each tagger's label, thousands of posts a second, and link F1."""
    phones, (posts, model, aliases) = domains()[0], contenders()
    said, extract, texts = methods(phones), flashtext(aliases), posts["text"].to_list()
    gren = byname.learn(posts, phones.catalog, method="gren")
    extracted = {
        post: [
            Mention(start, end, keyed.text[start:end], 1.0, product)
            for product, start, end in extract(keyed.text)
        ]
        for post, keyed in phones.key.items()
    }
    taggers = {
        "byname": (lambda: model.tag_frame(posts, threads=1), said["joint"]),
        "byname, GREN": (lambda: gren.tag_frame(posts, threads=1), said["GREN"]),
        "ahocorasick-rs,\ngenerated aliases": (
            matching(Dictionary(aliases), posts),
            said["generated aliases"],
        ),
        "ahocorasick-rs,\nformal names": (
            matching(Dictionary(formal_names(phones.catalog)), posts),
            said["formal names"],
        ),
        "flashtext,\ngenerated aliases": (lambda: sum(map(len, map(extract, texts))), extracted),
    }
    seconds = side_by_side(*(work for work, _ in taggers.values()))
    for (label, (_, mentions)), taken in zip(taggers.items(), seconds, strict=True):
        yield label, len(texts) / taken / 1000, phones.scores(mentions).link.f1


def draw():
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "byname", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(6.4, 3), layout="constrained")
    fastest = 0
    for label, speed, accuracy in points():
        colour, fastest = "#0b63ce" if label.startswith("byname") else "#6b7280", max(fastest, speed)
        axes.scatter(speed, accuracy, color=colour, s=45)
        axes.annotate(label, (speed, accuracy), (7, 0), textcoords="offset points", va="center", color=colour)
        print(f"{label!r}: {speed:.0f}k posts/s, link F1 {accuracy:.3f}")
    axes.set(
        xlim=(0, fastest * 1.3), ylim=(0.4, 1), xlabel="thousand posts a second, one core", ylabel="link F1"
    )
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(OUTPUT, metadata={"Date": None})
