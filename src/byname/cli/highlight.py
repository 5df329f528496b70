"""Posts on a terminal, with their mentions marked."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from byname.cli.printing import printable
from byname.report.excerpts import caption
from byname.tagging.tables import Tagged, mention_lists
from byname.text.posts import Mention


def highlighted(text: str, mentions: Sequence[Mention]) -> Text:
    shown, at = Text(), 0
    for mention in mentions:
        shown.append(printable(text[at : mention.start]))
        shown.append(printable(mention.text), "bold yellow")
        shown.append(f" [{printable(caption(mention))}]", "cyan")
        at = mention.end
    return shown.append(printable(text[at:]))


def print_highlighted(tagged: Iterable[Tagged]) -> None:
    console = Console(soft_wrap=True)
    for frame, table in tagged:
        for text, mentions in zip(frame["text"], mention_lists(frame.height, table), strict=True):
            console.print(highlighted(text, mentions))
