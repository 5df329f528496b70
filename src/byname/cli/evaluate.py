"""byname evaluate"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from byname.cli import entity_options, options
from byname.cli.inputs import read_messages
from byname.errors import BynameError


def evaluate(
    gold: Annotated[Path, typer.Argument(help="The answer key.")],
    model: options.OptionalModel = None,
    posts: Annotated[list[Path] | None, typer.Option(help="The key's posts in their full threads.")] = None,
    threshold: options.Threshold = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Entities: cross-validate on the key, in place of -m.")
    ] = None,
    method: Annotated[entity_options.Method | None, typer.Option(help="With --folds: how to train.")] = None,
    gazetteers: entity_options.Gazetteers = None,
    clusters: entity_options.Clusters = None,
    filters: entity_options.Filters = None,
    voting: entity_options.Votes = None,
    encoding: entity_options.Encoding = None,
) -> None:
    """Score a model against an answer key. The last line printed is JSON."""
    from byname import api
    from byname.cli.scores import print_entity_scores, print_link_scores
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
        messages = read_messages([gold], encoding)
        if tagger:
            print_entity_scores(evaluate_entities(tagger, messages, threshold))
            return
        fit = partial(
            api.train,
            method=(method or entity_options.Method.weighted).value,
            gazetteers=Gazetteers.of(gazetteers),
            clusters=clusters,
            filters=filters,
            voting=voting.value if voting else None,
        )
        print_entity_scores(cross_validate(fit, messages, folds or 0, threshold))
        return
    scores = evaluate_links(tagger, gold, frames_of(posts) if posts else None, threshold=threshold)
    print_link_scores(scores)
