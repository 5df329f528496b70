"""The options of training that `train` and `evaluate --folds` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Method(StrEnum):
    weighted = "weighted"
    filters = "filters"


class Voting(StrEnum):
    refined = "refined"
    plain = "plain"


Methods = Annotated[
    Method, typer.Option(help="weighted is more accurate; filters is FS-NER, and learns online.")
]
Gazetteers = Annotated[Path | None, typer.Option(help="A folder of lists, with one name a line.")]
Clusters = Annotated[
    Path | None, typer.Option(help="weighted: word clusters, as `byname cluster` writes them.")
]
Filters = Annotated[
    str | None, typer.Option(help="filters: TRM, GTRM, NON, CTX, or such as 'T + AC + DN'.  [default: GTRM]")
]
Encoding = Annotated[str | None, typer.Option(help="The labelled files' text encoding.")]
Votes = Annotated[Voting | None, typer.Option(help="filters: plain is the paper's rule.  [default: refined]")]
