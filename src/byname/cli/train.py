"""byname train"""

import warnings
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from byname.evaluation.entities import EntityScores
    from byname.evaluation.scores import Score
    from byname.formats.messages import Message


class Method(StrEnum):
    weighted = "weighted"
    filters = "filters"


class Voting(StrEnum):
    refined = "refined"
    plain = "plain"


Methods = Annotated[
    Method, typer.Option(help="weighted is more accurate; filters is FS-NER, and learns online.")
]
Gazetteers = Annotated[Path | None, typer.Option(help="A folder of lists, with one name a line.")]
Clusters = Annotated[
    Path | None, typer.Option(help="weighted: word clusters, as `byname cluster` writes them.")
]
Filters = Annotated[
    str | None, typer.Option(help="filters: TRM, GTRM, NON, CTX, or such as 'T + AC + DN'.  [default: GTRM]")
]
Encoding = Annotated[str | None, typer.Option(help="The labelled files' text encoding.")]
Votes = Annotated[Voting | None, typer.Option(help="filters: plain is the paper's rule.  [default: refined]")]


def train(
    labelled: Annotated[
        list[Path],
        typer.Argument(metavar="LABELLED...", help="CoNLL, JSON Lines with offsets, or MSM2013 TSV."),
    ],
    output: Annotated[Path, typer.Option("-o", "--output", help="The model folder to write.")],
    method: Methods = Method.weighted,
    dev: Annotated[Path | None, typer.Option(help="Labelled messages to score the new model on.")] = None,
    gazetteers: Gazetteers = None,
    clusters: Clusters = None,
    unlabelled: Annotated[
        list[Path] | None, typer.Option(metavar="POSTS", help="weighted: posts to learn about words from.")
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(help="weighted: a Hugging Face encoder or its folder, to tag those posts.")
    ] = None,
    teacher_tokens: Annotated[
        int | None, typer.Option(min=1, help="The most tokens for the teacher to tag.  [default: 2700000]")
    ] = None,
    filters: Filters = None,
    voting: Votes = None,
    precedence: Annotated[
        str | None, typer.Option(help="filters: which type wins an overlap, such as PER,LOC,ORG,MISC.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="weighted: the random seed.")] = 0,
    encoding: Encoding = None,
) -> None:
    """Train a model that finds typed entities, from labelled messages."""
    from byname import api
    from byname.evaluation.entities import evaluate_entities
    from byname.tagging.folder import check_destination

    check_destination(output)
    held_out = read_messages([dev], encoding) if dev else None
    messages = read_messages(labelled, encoding)
    model = api.train(
        messages,
        method=method.value,
        gazetteers=gazetteers,
        clusters=clusters,
        unlabelled=unlabelled,
        teacher=teacher,
        teacher_tokens=teacher_tokens,
        filters=filters,
        voting=voting.value if voting else None,
        precedence=None if precedence is None else [kind.strip() for kind in precedence.split(",")],
        seed=seed,
    )
    model.save(output)
    if held_out:
        print_entity_scores(evaluate_entities(model, held_out))
    typer.echo(f"Saved {output}: {', '.join(model.labels)}, from {len(messages):,} messages", err=True)


def read_messages(paths: list[Path], encoding: str | None = None) -> "list[Message]":
    """Read labelled files, and tell of the labels that were left out."""
    from byname.formats.labelled import read_labelled

    with warnings.catch_warnings(record=True) as notes:
        messages = read_labelled(paths, encoding=encoding)
    for note in notes:
        typer.echo(note.message, err=True)
    return messages


def print_entity_scores(scores: "EntityScores") -> None:
    """A table by type, then the same as one line of JSON."""
    import json

    from byname.evaluation.entities import macro_f1, micro

    spans, tokens = micro(scores.spans), micro(scores.tokens)
    rows = [(kind, score, scores.tokens[kind]) for kind, score in scores.spans.items()]
    width = max(len(kind) for kind in ("all types", *scores.spans))
    typer.echo(f"{'':{width}} {'':7} {'spans':^20}  {'tokens':^20}".rstrip())
    typer.echo(f"{'':{width}} {'gold':>7}" + "  prec.  rec.     F1 " * 2)
    for kind, *both in [*rows, ("all types", spans, tokens)]:
        figures = "".join(f"  {one.precision:.3f} {one.recall:.3f}  {one.f1:.3f} " for one in both)
        typer.echo(f"{kind:{width}} {both[0].gold:7}{figures}".rstrip())

    def summary(by_type: "Mapping[str, Score]") -> dict[str, object]:
        types = {kind: score.rounded() for kind, score in by_type.items()}
        return {"all": micro(by_type).rounded(), "macro_f1": round(macro_f1(by_type), 4), "types": types}

    typer.echo(
        json.dumps({**summary(scores.spans), "tokens": summary(scores.tokens), "gold_mentions": spans.gold})
    )
