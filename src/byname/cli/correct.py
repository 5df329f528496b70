"""byname correct"""

from enum import StrEnum
from typing import Annotated, cast

import typer

from byname.cli import options
from byname.cli.inputs import load_products
from byname.cli.printing import print_table, printable
from byname.errors import BynameError


class Action(StrEnum):
    accept = "accept"
    reject = "reject"
    reassign = "reassign"
    forget = "forget"


def correct(
    model: options.Model,
    action: Annotated[Action | None, typer.Argument(help="With none, list the corrections.")] = None,
    name: Annotated[str | None, typer.Argument(help="The name as people write it.")] = None,
    product: Annotated[str | None, typer.Argument(help="The product, by any of its names.")] = None,
    everywhere: Annotated[
        bool | None,
        typer.Option(
            "--everywhere/--in-context",
            help="Link every use, or only those taken for a product.  [default: everywhere for a new name]",
        ),
    ] = None,
    unlisted: Annotated[
        bool, typer.Option("--unlisted", help="reassign: to a product that the catalog lacks.")
    ] = False,
) -> None:
    """Accept, reject or reassign a name, or forget a correction."""
    from byname.products.corrections import FILE, Correction, Decision, record
    from byname.tagging import folder

    if action is None:
        corrections = load_products(model).corrections
        print_table(
            str(model / FILE), ("decision", "effect"), ((c.decision, c.describe()) for c in corrections)
        )
        if not corrections:
            typer.echo("There are no corrections.")
        return
    if name is None:
        raise BynameError(f"say which name to {action}")
    if unlisted != (action == Action.reassign and product is None):
        raise BynameError("reassign takes a product or else --unlisted, which nothing else takes")
    if action == Action.forget:
        folder.load(model)  # Not the whole model, which the correction to be forgotten may keep from loading.
        if not record(model, forget=[name]):
            raise BynameError(f"there is no correction of {name!r}", model / FILE)
        typer.echo(printable(f'Forgot the correction of "{name}"'), err=True)
        return
    correction = load_products(model).settle(
        Correction(name, cast(Decision, action.value), product, everywhere)
    )
    record(model, [correction])
    typer.echo(printable(f"Saved: {correction.describe()}"), err=True)
