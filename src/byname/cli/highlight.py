"""Posts on a terminal, with their mentions marked."""

from collections.abc import Iterable, Sequence

import polars as pl
from rich.console import Console
from rich.text import Text

from byname.tagging.tables import mention_lists
from byname.text.posts import Mention

# A post must not be able to send commands to the terminal.
_CONTROLS = {point: "\ufffd" for point in (*range(32), *range(127, 160)) if chr(point) not in "\n\t\r"}


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def highlighted(text: str, mentions: Sequence[Mention]) -> Text:
    shown, at = Text(), 0
    for mention in mentions:
        label = mention.type or mention.product or "not in the catalog"
        label += f", {mention.zone}" if mention.zone else ""
        shown.append(printable(text[at : mention.start]))
        shown.append(printable(mention.text), "bold yellow")
        shown.append(f" [{printable(label)}]", "cyan")
        at = mention.end
    return shown.append(printable(text[at:]))


def print_highlighted(tagged: Iterable[tuple[pl.DataFrame, pl.DataFrame]]) -> None:
    console = Console(soft_wrap=True)
    for frame, table in tagged:
        for text, mentions in zip(frame["text"], mention_lists(frame.height, table), strict=True):
            console.print(highlighted(text, mentions))
