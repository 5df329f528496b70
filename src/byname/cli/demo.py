"""byname demo"""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.demo import CATALOG, FORUM

if TYPE_CHECKING:
    from rich.console import Console

    from byname.text.posts import Mention

# The posts to show, by a few of their words, under what makes each hard.
SHOWN = {
    "Abbreviations and misspellings": ("cs4 obviously", "On fire roads", "Is the Corvaine S3"),
    "One name for two products": ("How does the X5 cope", "Does the rain tent"),
    "A name that is also a word": ("The Pikkolo folds smaller", "a stiff breeze"),
    "Quotations and signatures, which do not count": ("[quote=wrenchwitch]", "Same frame, new motor"),
    "A product that the catalog lacks": ("My dealer says",),
}


def demo(
    output: Annotated[
        Path, typer.Option("-o", "--output", help="The folder for the forum, catalog and model.")
    ] = Path("byname-demo"),
) -> None:
    """Learn from a small made-up forum, and show what was found."""
    import polars as pl
    from rich.console import Console

    from byname import api
    from byname.demo import folder
    from byname.formats.posts import read_files
    from byname.report.page import write_report

    folder.check(output)
    console = Console(markup=False, highlight=False)
    posts = pl.concat(read_files([FORUM]))
    console.print(f"Learning from {posts.height} unlabelled posts about e-bikes. All of it is made up.")
    model = api.learn(posts, CATALOG)
    mentions = list(model.tag_many(posts))
    with folder.filling(output):
        model.save(output / folder.MODEL)
        write_report(
            model, [posts], output / folder.REPORT, title="E-bikes: who talks about what", note="All made up"
        )

    _print_posts(console, posts["title"].to_list(), posts["text"].to_list(), mentions)
    _print_names(console, mentions)
    console.print(f"\nOpen {output / folder.REPORT} in a browser for the report.", soft_wrap=True)
    console.print(f"The forum, the catalog and the model are in {output}. Try a post of your own:")
    saved = shlex.quote(str(output / folder.MODEL))
    console.print(f'  echo "swapped my cs3 for a zephra x7" | byname tag -m {saved}', soft_wrap=True)


def _print_posts(
    console: "Console", titles: Sequence[str], texts: Sequence[str], mentions: Sequence[list["Mention"]]
) -> None:
    from rich.padding import Padding

    from byname.cli.highlight import highlighted

    for heading, excerpts in SHOWN.items():
        console.print(f"\n{heading}", style="bold")
        for excerpt in excerpts:
            post = next(number for number, text in enumerate(texts) if excerpt in text)
            console.print(f'  in "{titles[post]}"', style="dim")
            shown = highlighted(texts[post], mentions[post])
            for line in filter(None, shown.split()):
                console.print(Padding(line, (0, 0, 0, 4), expand=False))


def _print_names(console: "Console", mentions: Sequence[list["Mention"]]) -> None:
    from rich.table import Table

    names: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for found in mentions:
        for mention in found:
            names[mention.product or "not in the catalog"][mention.text.lower()] += 1
    table = Table("product", "what the forum calls it, and how often", box=None)
    for product, counts in sorted(names.items()):
        table.add_row(product, ", ".join(f"{name} ({count})" for name, count in counts.most_common()))
    console.print("\nThe names that it learned", style="bold")
    console.print(table)
