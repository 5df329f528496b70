"""byname evaluate"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from byname.cli import options, train
from byname.errors import BynameError


def evaluate(
    gold: Annotated[Path, typer.Argument(help="The answer key.")],
    model: options.OptionalModel = None,
    posts: Annotated[list[Path] | None, typer.Option(help="The key's posts in their full threads.")] = None,
    threshold: options.Threshold = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Entities: cross-validate on the key, in place of -m.")
    ] = None,
    method: Annotated[train.Method | None, typer.Option(help="With --folds: how to train.")] = None,
    gazetteers: train.Gazetteers = None,
    clusters: train.Clusters = None,
    filters: train.Filters = None,
    voting: train.Votes = None,
    encoding: train.Encoding = None,
) -> None:
    """Score a model against an answer key. The last line printed is JSON."""
    import json

    from byname import api
    from byname.evaluation.links import evaluate_links
    from byname.tagging.sources import frames_of

    if (model is None) == (folds is None):
        raise BynameError("give either -m MODEL or --folds N")
    if model and (method or gazetteers or clusters or filters or voting):
        raise BynameError("the options of training go with --folds, not with -m")
    tagger = api.load(model) if model else None
    if tagger is None or tagger.field == "type":
        from byname.entities.gazetteers import Gazetteers
        from byname.evaluation.entities import cross_validate, evaluate_entities

        if posts:
            raise BynameError("--posts is for product models: entities are found without a thread")
        messages = train.read_messages([gold], encoding)
        if tagger:
            train.print_entity_scores(evaluate_entities(tagger, messages, threshold))
            return
        fit = partial(
            api.train,
            method=(method or train.Method.weighted).value,
            gazetteers=Gazetteers.of(gazetteers),
            clusters=clusters,
            filters=filters,
            voting=voting.value if voting else None,
        )
        train.print_entity_scores(cross_validate(fit, messages, folds or 0, threshold))
        return
    scores = evaluate_links(tagger, gold, frames_of(posts) if posts else None, threshold=threshold)
    typer.echo(f"{'':12} precision  recall      F1")
    for name, score in vars(scores).items():
        typer.echo(f"{name:12} {score.precision:9.3f} {score.recall:7.3f} {score.f1:7.3f}")
    figures = {name: score.rounded() for name, score in vars(scores).items()}
    typer.echo(json.dumps({**figures, "gold_mentions": scores.exact.gold}))
