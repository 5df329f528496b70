"""A model's scores as a table, then as one line of JSON."""

import json
from collections.abc import Mapping

import typer

from byname.evaluation.entities import EntityScores, macro_f1, micro
from byname.evaluation.links import LinkScores
from byname.evaluation.scores import Score


def print_link_scores(scores: LinkScores) -> None:
    typer.echo(f"{'':12} precision  recall      F1")
    for name, score in vars(scores).items():
        typer.echo(f"{name:12} {score.precision:9.3f} {score.recall:7.3f} {score.f1:7.3f}")
    figures = {name: score.rounded() for name, score in vars(scores).items()}
    typer.echo(json.dumps({**figures, "gold_mentions": scores.exact.gold}))


def print_entity_scores(scores: EntityScores) -> None:
    spans, tokens = micro(scores.spans), micro(scores.tokens)
    rows = [(kind, score, scores.tokens[kind]) for kind, score in scores.spans.items()]
    width = max(len(kind) for kind in ("all types", *scores.spans))
    typer.echo(f"{'':{width}} {'':7} {'spans':^20}  {'tokens':^20}".rstrip())
    typer.echo(f"{'':{width}} {'gold':>7}" + "  prec.  rec.     F1 " * 2)
    for kind, *both in [*rows, ("all types", spans, tokens)]:
        figures = "".join(f"  {one.precision:.3f} {one.recall:.3f}  {one.f1:.3f} " for one in both)
        typer.echo(f"{kind:{width}} {both[0].gold:7}{figures}".rstrip())

    def summary(by_type: Mapping[str, Score]) -> dict[str, object]:
        types = {kind: score.rounded() for kind, score in by_type.items()}
        return {"all": micro(by_type).rounded(), "macro_f1": round(macro_f1(by_type), 4), "types": types}

    typer.echo(
        json.dumps({**summary(scores.spans), "tokens": summary(scores.tokens), "gold_mentions": spans.gold})
    )
