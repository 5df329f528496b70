"""byname train"""

from pathlib import Path
from typing import Annotated

import typer

from byname.cli.entity_options import Clusters, Encoding, Filters, Gazetteers, Method, Methods, Votes
from byname.cli.inputs import read_messages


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
    from byname.cli.scores import print_entity_scores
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
