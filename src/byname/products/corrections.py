"""A user's decisions about names, and `corrections.csv`, where a model's folder keeps them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, cast, get_args

from byname.errors import BynameError
from byname.products.catalog import MAX_NAME
from byname.products.names import name_key

if TYPE_CHECKING:
    import polars as pl

FILE = "corrections.csv"
# Not the model's lock: an update holds that while it learns, and a correction should not have to wait.
_LOCK = ".corrections.lock"
_COLUMNS = {
    "name": ("name",),
    "decision": ("decision", "action"),
    "product": ("product",),
    "everywhere": ("everywhere",),
}
_TRUTH = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)

Decision = Literal["accept", "reject", "reassign"]


class Correction(NamedTuple):
    """A decision about a name, however it is cased or spaced.

    - accept: the name can mean this product. Where the model already weighs that, context still decides.
    - reassign: the name means this product and no other, or with no product, one that the catalog lacks.
    - reject: the name means no product, or with a product, never that one.
    """

    name: str
    decision: Decision
    product: str | None = None
    everywhere: bool | None = None
    """Whether to link even the uses that the model passes over. None: only for a name it never links."""

    def checked(self) -> "Correction":
        name = " ".join(self.name.split())
        if self.decision not in get_args(Decision):
            raise BynameError(f"the decision must be accept, reject or reassign, not {self.decision[:40]!r}")
        if not any(map(str.isalnum, name)) or len(name) > MAX_NAME or not name.isprintable():
            raise BynameError(f"a name needs a letter or digit, and at most {MAX_NAME} printable characters")
        return self._replace(name=name)

    def describe(self) -> str:
        """The correction as a sentence."""
        product = self.product or "a product that the catalog lacks"
        if self.decision == "reject":
            return f'"{self.name}" is never {self.product or "a product"}'
        if self.decision == "accept" and not self.everywhere:
            return f'"{self.name}" can mean {product}; context decides each use'
        where = "wherever it is written" if self.everywhere else "wherever it names a product"
        unless = ", unless context says another" if self.decision == "accept" else ""
        return f'"{self.name}" is {product} {where}{unless}'


def latest(corrections: Iterable[Correction]) -> tuple[Correction, ...]:
    """The last decision about each name."""
    return tuple({name_key(one.name): one for one in corrections}.values())


def read_corrections(folder: Path, settle: Callable[[Correction], Correction]) -> tuple[Correction, ...]:
    """A model folder's corrections, each passed through `settle`, whose errors are given their line."""
    path = folder / FILE
    if not path.exists():
        return ()
    corrections = []
    for row in _read(path, _COLUMNS).iter_rows(named=True):
        try:
            corrections.append(settle(_correction(row)))
        except BynameError as error:
            raise BynameError(str(error), path, row["line"]) from None
    return latest(corrections)


def record(
    folder: Path,
    corrections: Sequence[Correction] = (),
    *,
    forget: Sequence[str] = (),
    defaults: Sequence[Correction] = (),
) -> int:
    """Write corrections in place of any about the same names, and `defaults` for names that have none.

    Other rows, and columns that the user added, stay. Returns how many rows were replaced or forgotten.
    """
    import polars as pl

    from byname.formats.writers import write_table

    path = folder / FILE
    with _locked(folder):
        rows = _rows(path) if path.exists() else []
        keys = [name_key(row.get("name") or "") for row in rows]
        changed = {name_key(one.name): one for one in corrections}
        going = {*changed, *map(name_key, forget)}
        replaced = {key: row for key, row in zip(keys, rows, strict=True) if key in going}
        kept = [row for key, row in zip(keys, rows, strict=True) if key not in going]
        added = {key: one for one in defaults if (key := name_key(one.name)) not in keys} | changed
        if added or replaced:
            kept += [{**replaced.get(key, {}), **_cells(one)} for key, one in added.items()]
            columns = dict.fromkeys([*_COLUMNS, *(rows[0] if rows else ())], pl.String)
            write_table(pl.DataFrame(kept, schema=columns), path)
    return len(replaced)


def spell_out(folder: Path, settle: Callable[[Correction], Correction]) -> None:
    """Fill in what the file's rows leave to the model, so that they mean the same to the next model."""
    with _locked(folder):
        written = read_corrections(folder, Correction.checked)
        record(folder, [settled for one in written if (settled := settle(one)) != one])


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    from byname.formats.atomic import writing

    with writing(folder / FILE), FileLock((folder / _LOCK).resolve(), is_singleton=True):
        yield


def _read(path: Path, columns: Mapping[str, Sequence[str]]) -> "pl.DataFrame":
    from byname.formats.tables import read_table

    table = read_table(path, columns)
    if table.height and not {"name", "decision"} <= set(table.columns):
        raise BynameError("the first line must name the columns: name,decision,product,everywhere", path, 1)
    return table


def _rows(path: Path) -> list[dict[str, str | None]]:
    """The file's rows with all their cells."""
    from byname.formats.readers import read_rows
    from byname.formats.rows import Wanted, plain

    wanted = Wanted(_COLUMNS, "name", {}, needs_main=False)
    batches = list(read_rows(path, wanted, lambda *_: None, ragged=True))  # `_read` reports bad lines.
    known = {plain(name) for names in _COLUMNS.values() for name in names}
    others = [name for rows in batches[:1] for name in rows.names if plain(name) not in known]
    # Numbered, since a user's column may be called anything, "line" included.
    table = _read(path, {**_COLUMNS, **{f"#{at}": (name,) for at, name in enumerate(others)}}).drop("line")
    return table.rename({f"#{at}": name for at, name in enumerate(others)}, strict=False).to_dicts()


def _correction(row: Mapping[str, str | None]) -> Correction:
    from byname.formats.writers import unguarded

    name, decision, product, everywhere = (unguarded(row.get(column) or "") for column in _COLUMNS)
    if everywhere and everywhere.lower() not in _TRUTH:
        raise BynameError(f"everywhere must be yes, no or empty, not {everywhere[:40]!r}")
    return Correction(name, cast(Decision, decision.lower()), product or None, _TRUTH.get(everywhere.lower()))


def _cells(correction: Correction) -> dict[str, str | None]:
    everywhere = {True: "yes", False: "no", None: None}[correction.everywhere]
    return {**correction._asdict(), "everywhere": everywhere}
