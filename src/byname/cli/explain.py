"""byname explain"""

from typing import Annotated

import typer

from byname.cli import options
from byname.cli.printing import printable
from byname.errors import BynameError


def explain(
    model: options.Model,
    text: Annotated[str, typer.Argument(help="One post.")],
    title: Annotated[str | None, typer.Option(help="Its thread's title.")] = None,
    board: Annotated[str | None, typer.Option(help="Its board.")] = None,
    time: Annotated[str | None, typer.Option(help="Its date.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say why each span of a text is or is not a mention."""
    import json

    from byname import api
    from byname.report.reasons import explain_post
    from byname.text.posts import mend

    if not text.strip():
        raise BynameError("there is no text to explain")
    tagger = api.load(model)
    spans = explain_post(tagger, mend(text), title=title, board=board, time=time)
    if as_json:
        typer.echo(json.dumps([span._asdict() for span in spans]))
        return
    for span in spans:
        typer.secho(printable(f'"{span.text}" at {span.start}-{span.end}: {span.summary}'), bold=True)
        for reason in span.reasons:
            typer.echo(printable(f"  - {reason}"))
    if not spans:
        typer.echo("Nothing here is like any name that the model knows.")
