"""byname cluster"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.errors import BynameError

if TYPE_CHECKING:
    from byname.formats.posts import Reading


@options.reads_posts
def cluster(
    posts: options.Posts,
    output: Annotated[Path, typer.Option("-o", "--output", help="The file to write: bit path, word, count.")],
    clusters: Annotated[int, typer.Option(min=2, help="How many clusters to make.")] = 1000,
    min_count: Annotated[int, typer.Option(min=1, help="Leave out rarer words.")] = 10,
    sample_mb: Annotated[
        int, typer.Option(min=1, max=2000, help="Of more text than this, use a sample of whole threads.")
    ] = 300,
    *,
    reading: "Reading",
) -> None:
    """Group words that are used alike, by Brown clustering."""
    from byname.clusters.paths import format_paths
    from byname.clusters.words import cluster_words
    from byname.formats.atomic import refuse_overwrite
    from byname.formats.posts import read_files
    from byname.formats.writers import open_bytes
    from byname.products.forum import Forum

    refuse_overwrite(output, posts)
    with open_bytes(output) as write:
        frames = read_files(posts, reading)
        forum = Forum.read(frames, sample_bytes=sample_mb * 1_000_000)
        found = cluster_words(forum.batch.text, forum.tokens, clusters=clusters, min_count=min_count)
        if not found.paths:
            raise BynameError(f"no word occurs {min_count} times in the posts; lower --min-count")
        write(format_paths(found).encode())
    typer.echo(f"Saved {output}: {len(found.paths):,} words from {forum.posts.height:,} posts", err=True)
