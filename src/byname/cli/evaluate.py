"""byname evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from byname.cli import options


def evaluate(
    gold: Annotated[Path, typer.Argument(help="The answer key.")],
    model: options.Model,
    posts: Annotated[list[Path] | None, typer.Option(help="The key's posts in their full threads.")] = None,
    threshold: options.Threshold = None,
) -> None:
    """Score a model against an answer key. The last line printed is JSON."""
    import json

    from byname import api
    from byname.evaluation.links import evaluate_links
    from byname.tagging.sources import frames_of

    scores = evaluate_links(api.load(model), gold, frames_of(posts) if posts else None, threshold=threshold)
    typer.echo(f"{'':12} precision  recall      F1")
    for name, score in vars(scores).items():
        typer.echo(f"{name:12} {score.precision:9.3f} {score.recall:7.3f} {score.f1:7.3f}")
    figures = {name: score.rounded() for name, score in vars(scores).items()}
    typer.echo(json.dumps({**figures, "gold_mentions": scores.exact.gold}))
