"""byname names"""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byname.cli import options
from byname.cli.inputs import load_products
from byname.cli.printing import print_table
from byname.errors import BynameError

if TYPE_CHECKING:
    from byname.products.model import ProductModel
    from byname.products.names import Name

_NAMES_A_PRODUCT = 8


class Export(StrEnum):
    csv = "csv"
    spacy = "spacy"
    query = "query"
    lucene = "lucene"


def names(
    model: options.Model,
    product: Annotated[str | None, typer.Argument(help="Only this product, by any of its names.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Save every row; the extension sets the format.")
    ] = None,
    export: Annotated[
        Export | None, typer.Option(help="Write CSV, spaCy patterns, or a Boolean query for each product.")
    ] = None,
    least_share: Annotated[
        float,
        typer.Option(min=0, max=1, help="Patterns and queries: of a name's uses, those for the product."),
    ] = 0.8,
    limit: Annotated[int, typer.Option(min=0, help="Rows in each list on screen; 0 for all.")] = 25,
) -> None:
    """Show what the forum calls each product, the names to decide on, and those the catalog lacks."""
    if output and output.resolve().parent == model.resolve():
        raise BynameError("is inside the model's folder; choose another output", output)
    linker = load_products(model)
    wanted = None if product is None else linker.finder.find(product)
    if export in (Export.spacy, Export.query, Export.lucene):
        _write_keywords(linker, wanted, export, least_share, output)
    elif export or output:
        _write_rows(linker, wanted, output)
    elif wanted:
        _show_product(linker, wanted)
    else:
        _show_all(linker, limit or sys.maxsize)


def _show_product(model: "ProductModel", product: str) -> None:
    rows = model.names(product)
    if not rows:
        typer.echo(f"The posts that the model learned from never mention {product}.")
    print_table(
        product,
        ("name", "mentions", "users", "confidence", "share of uses", "correction"),
        ((one.text, one.mentions, one.users, one.confidence, one.share, one.decision) for one in rows),
    )
    _show_suggestions(model, product, sys.maxsize)


def _show_all(model: "ProductModel", limit: int) -> None:
    by_product: dict[str | None, list[Name]] = {}
    for name in model.names():
        by_product.setdefault(name.product, []).append(name)
    unknown = by_product.pop(None, [])
    totals = {product: sum(name.mentions for name in rows) for product, rows in by_product.items()}
    ranked = sorted(totals, key=lambda product: -totals[product])[:limit]
    if not ranked:
        typer.echo("The posts that the model learned from mention no product of the catalog.")
    print_table(
        f"Products: {len(ranked):,} of the {len(totals):,} mentioned (--limit 0 shows all)",
        ("product", "mentions", "names (mentions)"),
        ((product, totals[product], _in_brief(by_product[product])) for product in ranked),
    )
    _show_suggestions(model, None, limit)
    print_table(
        "Frequent names that the catalog lacks",
        ("name", "mentions", "users", "confidence"),
        ((one.text, one.mentions, one.users, one.confidence) for one in unknown[:limit]),
    )


def _in_brief(rows: "Sequence[Name]") -> str:
    shown = ", ".join(f"{name.text} ({name.mentions:,})" for name in rows[:_NAMES_A_PRODUCT])
    return shown + (f", and {len(rows) - _NAMES_A_PRODUCT} more" if len(rows) > _NAMES_A_PRODUCT else "")


def _show_suggestions(model: "ProductModel", product: str | None, limit: int) -> None:
    waiting = [one for one in model.undecided() if product in (None, one.product)]
    print_table(
        "Suggestions that wait for a decision (byname correct, or byname serve)",
        ("name", "product", "uses", "confidence"),
        ((one.text, one.product, one.count, one.confidence) for one in waiting[:limit]),
    )


def _write_rows(model: "ProductModel", product: str | None, output: Path | None) -> None:
    import polars as pl

    from byname.formats.writers import as_csv, write_table

    rows = [
        (one.product, one.text, one.mentions, one.users, one.confidence, round(one.share, 3), _status(one))
        for one in model.names(product)
    ] + [
        (one.product, one.text, one.count, None, round(one.confidence, 3), None, "suggested")
        for one in model.undecided()
        if product in (None, one.product)
    ]
    columns = ("product", "name", "mentions", "users", "confidence", "share", "status")
    kinds = (pl.String, pl.String, pl.Int64, pl.Int64, pl.Float64, pl.Float64, pl.String)
    table = pl.DataFrame(rows, dict(zip(columns, kinds, strict=True)), orient="row")
    table = table.sort("product", nulls_last=True, maintain_order=True)
    if output is None:
        typer.echo(as_csv(table), nl=False)
    else:
        write_table(table, output)


def _status(name: "Name") -> str:
    return f"{name.decision}ed" if name.decision else "learned" if name.product else "not in the catalog"


def _write_keywords(
    model: "ProductModel", product: str | None, export: Export, least_share: float, output: Path | None
) -> None:
    import json

    from byname.formats.writers import open_bytes
    from byname.products.exports import boolean_query, keywords, spacy_patterns

    spellings = keywords(model.names(product), least_share)
    if product:
        spellings.setdefault(product, [product.lower()])
    if export == Export.spacy:
        lines = [json.dumps(pattern, ensure_ascii=False) for pattern in spacy_patterns(spellings)]
    else:
        lines = [
            ("" if product else f"{name}\t")
            + boolean_query(phrases, "lucene" if export == Export.lucene else "query")
            for name, phrases in spellings.items()
        ]
    with open_bytes(output) as write:
        write("".join(line + "\n" for line in lines).encode())
