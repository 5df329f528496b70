"""byname tag"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.cli.inputs import given_or_learned
from byname.progress import stage

if TYPE_CHECKING:
    from byname.formats.posts import Reading


@options.reads_posts
def tag(
    posts: options.OptionalPosts = None,
    model: options.OptionalModel = None,
    catalog: options.OptionalCatalog = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="A file; its extension sets the format.")
    ] = None,
    threads: options.Threads = None,
    threshold: options.Threshold = None,
    alternatives: Annotated[
        int, typer.Option(min=0, max=20, help="Rank this many products for each mention.")
    ] = 0,
    zones: Annotated[bool, typer.Option("--zones", help="Also report quotations and signatures.")] = False,
    product: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only the posts about this product, under any of its names."),
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Carry a column to the output.")
    ] = None,
    *,
    reading: "Reading",
) -> None:
    """Find the mentions in posts. With no POSTS, read standard input."""
    from byname.formats.atomic import refuse_overwrite
    from byname.formats.output import check_output, open_output
    from byname.formats.posts import read_files

    reading = replace(reading, keep=tuple(keep or ()))
    check_output(output)
    refuse_overwrite(output, [*(posts or [Path("-")]), catalog, model])
    tagger = given_or_learned(model, catalog, posts, reading)
    frames = read_files(posts or [Path("-")], reading)
    tagged = tagger.tag_batches(
        frames, threads=threads, threshold=threshold, zones=zones, alternatives=alternatives
    )
    if product:
        from byname.report.selection import about

        tagged = about(tagged, tagger, product)
    if output is None and sys.stdout.isatty():
        from byname.cli.highlight import print_highlighted

        print_highlighted(tagged)
        return
    with open_output(output) as out, stage("Tagging posts") as advance:
        for frame, mentions in tagged:
            out.write(frame, mentions)
            advance(frame.height)
