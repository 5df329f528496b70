"""The `byname` command. Each subcommand imports its work only when it runs, so that help is instant."""

import atexit
import gc
import os
import signal
import sys

import typer

from byname import progress
from byname.cli.cluster import cluster
from byname.cli.correct import correct
from byname.cli.demo import demo
from byname.cli.evaluate import evaluate
from byname.cli.explain import explain
from byname.cli.learn import learn
from byname.cli.names import names
from byname.cli.report import report
from byname.cli.serve import serve
from byname.cli.tag import tag
from byname.cli.train import train
from byname.cli.update import update
from byname.errors import BynameError

app = typer.Typer(
    help="Find what people are talking about in forums and tweets, whatever they call it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(learn)
app.command()(train)
app.command()(tag)
app.command()(report)
app.command()(names)
app.command()(explain)
app.command()(correct)
app.command()(update)
app.command()(serve)
app.command()(evaluate)
app.command()(cluster)
app.command()(demo)


def main() -> None:
    # Importing Numba makes some hundred thousand lasting objects, and searching them for cycles, on the way
    # and again at exit, would take a fifth of a short command's time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # Unwinding removes a half-written output.
    try:
        with progress.shown():
            app()
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"byname: {BynameError(error.strerror or str(error), error.filename)}")
    except BynameError as error:
        sys.exit(f"byname: {error}")
