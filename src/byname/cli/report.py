"""byname report"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.cli.inputs import given_or_learned
from byname.errors import BynameError

if TYPE_CHECKING:
    from byname.formats.posts import Reading


@options.reads_posts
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
    *,
    reading: "Reading",
) -> None:
    """Write one HTML file: share of voice, trends, comparisons, and a page for each product."""
    from byname.formats.atomic import refuse_overwrite
    from byname.formats.posts import read_files
    from byname.report.page import write_report

    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise BynameError("a report is a web page: name a file that ends in .html", output)
    refuse_overwrite(output, [*posts, catalog])
    tagger = given_or_learned(model, catalog, posts, reading)
    frames = read_files(posts, reading)
    tally = write_report(tagger, frames, output, title=title, threads=threads, threshold=threshold)
    typer.echo(
        f"Saved {output}: {tally.subjects['mentions'].sum():,} mentions in {tally.posts:,} posts", err=True
    )
