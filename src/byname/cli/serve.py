"""byname serve"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.errors import BynameError

if TYPE_CHECKING:
    from byname.formats.posts import Reading


@options.reads_posts
def serve(
    model: options.Model,
    posts: options.OptionalPosts = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(envvar="BYNAME_TOKEN", help="What clients must send as a bearer token.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A host name by which clients reach the server.")
    ] = None,
    key: Annotated[Path, typer.Option(help="Where the spot check keeps its answer key.")] = Path(
        "byname-key.jsonl"
    ),
    *,
    reading: "Reading",
) -> None:
    """Serve a JSON API and a review page. POSTS give the page its examples and its spot check."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise BynameError("serving needs: pip install 'byname[serve]'")
    from byname.formats.atomic import refuse_overwrite
    from byname.formats.posts import read_files
    from byname.server.app import create_app, listen, run
    from byname.server.guard import Access
    from byname.server.workbench import Workbench

    access = Access.of(host, token, allow_host or ())
    refuse_overwrite(key, posts or ())
    with listen(host, port) as listener:
        app = create_app(Workbench(model, read_files(posts, reading) if posts else None, key), access)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        typer.echo(f"Serving {model} at {address} (API: {address}/docs). Ctrl+C stops it.", err=True)
        run(app, listener)
