"""byname report"""

from pathlib import Path
from typing import Annotated

import typer

from byname.cli import options
from byname.cli.learn import given_or_learned
from byname.errors import BynameError


def report(
    posts: options.Posts,
    output: Annotated[Path, typer.Option("-o", "--output", help="The HTML file to write.")] = Path(
        "report.html"
    ),
    model: options.OptionalModel = None,
    catalog: options.OptionalCatalog = None,
    title: Annotated[str, typer.Option(help="The report's heading.")] = "What people talk about",
    threads: options.Threads = None,
    threshold: options.Threshold = None,
    column: options.Columns = None,
    encoding: options.Encoding = None,
    on_error: options.Errors = options.OnError.stop,
    format: options.Format = None,
    date_order: options.DateOrder = None,
) -> None:
    """Write one HTML file: share of voice, trends, comparisons, and a page for each product."""
    from byname.formats.atomic import refuse_overwrite
    from byname.formats.posts import read_files
    from byname.report.page import write_report

    reading = options.reading(column, encoding, on_error, format=format, date_order=date_order)
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise BynameError("a report is a web page: name a file that ends in .html", output)
    refuse_overwrite(output, [*posts, catalog])
    tagger = given_or_learned(model, catalog, posts, reading)
    frames = read_files(posts, reading)
    tally = write_report(tagger, frames, output, title=title, threads=threads, threshold=threshold)
    typer.echo(
        f"Saved {output}: {tally.subjects['mentions'].sum():,} mentions in {tally.posts:,} posts", err=True
    )
