"""FS-NER's filters. `a * b` combines two in sequence, and `a + b` in parallel."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, mul

import numpy as np

from byname.entities.terms import Keys, Terms, join
from byname.errors import BynameError
from byname.kernels import Array
from byname.text.posts import utf8
from byname.text.tokens import FIRST_UPPER, INNER_UPPER, WORD

MOST_BRANCHES = 64
LARGEST_SIZE = 9


class Combination:
    """Filters in parallel, each of which may be a sequence. Every way of combining filters comes to this."""

    branches: tuple[tuple["Filter", ...], ...]

    def __init__(self, branches: Iterable[Iterable["Filter"]]):
        ordered = (tuple(sorted(dict.fromkeys(branch), key=_rank)) for branch in branches)
        self.branches = tuple(dict.fromkeys(ordered))
        if len(self.branches) > MOST_BRANCHES:
            raise BynameError(f"at most {MOST_BRANCHES} filters can be combined in parallel")
        if any(len(set(map(type, branch))) < len(branch) for branch in self.branches):
            raise BynameError("a sequence can hold each kind of filter once")

    def __add__(self, other: "Combination") -> "Combination":
        """In parallel: the activated filters' label probabilities are averaged."""
        return Combination(self.branches + other.branches)

    def __mul__(self, other: "Combination") -> "Combination":
        """In sequence: all must be activated, and they are counted as one filter."""
        return Combination(left + right for left in self.branches for right in other.branches)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Combination) and set(self.names) == set(other.names)

    def __hash__(self) -> int:
        return hash(frozenset(self.names))

    @property
    def names(self) -> tuple[str, ...]:
        """Of each branch."""
        return tuple("".join(one.symbol for one in branch) for branch in self.branches)

    def __repr__(self) -> str:
        """The expression that `parse` reads."""
        return " + ".join(self.names)


class Filter(Combination):
    """One way of looking at a term. To write your own, subclass this and implement `features`.

    A model's folder holds only the class's name, so the class must take no arguments,
    and be defined before the model is loaded.
    """

    def __init__(self) -> None:
        pass

    @property
    def branches(self) -> tuple[tuple["Filter", ...], ...]:  # type: ignore[override]
        return ((self,),)

    @property
    def symbol(self) -> str:
        return f"{{{type(self).__name__}}}"

    def features(self, terms: Sequence[str], index: int) -> Iterable[str]:
        """What the filter sees at `terms[index]`. With nothing, it is not activated."""
        raise NotImplementedError

    def keys(self, terms: Terms, at: Array) -> Keys:
        """`features` for many terms at once."""
        seen = [self.features(*terms.lines[term]) or () for term in at.tolist()]
        keys = [[text_key(one) for one in ([some] if isinstance(some, str) else some)] for some in seen]
        starts = np.cumsum([0, *map(len, keys)], dtype=np.int64)
        return Keys(starts, np.array([key for some in keys for key in some], np.uint64))


class Term(Filter):
    """The term itself, case included."""

    symbol = "T"

    def keys(self, terms: Terms, at: Array) -> Keys:
        return Keys(np.arange(len(at) + 1), terms.keys[at])


@dataclass(frozen=True, eq=False, repr=False)
class _Sized(Filter):
    size: int = 3

    def __post_init__(self) -> None:
        if not 1 <= self.size <= LARGEST_SIZE:
            raise BynameError(f"a filter's size must be from 1 to {LARGEST_SIZE}, not {self.size}")

    @property
    def symbol(self) -> str:
        return type(self).__name__[0] + ("" if self.size == _Sized.size else str(self.size))


class Affix(_Sized):
    """The term's prefixes, infixes and suffixes of up to `size` letters. An infix is its middle."""

    def keys(self, terms: Terms, at: Array) -> Keys:
        return terms.affixes(at, self.size)


class Context(_Sized):
    """The `size` terms to the left and, separately, those to the right."""

    def keys(self, terms: Terms, at: Array) -> Keys:
        return terms.contexts(at, self.size)


class Dictionary(Filter):
    """Each gazetteer that holds the term, alone or as part of a name."""

    symbol = "D"

    def keys(self, terms: Terms, at: Array) -> Keys:
        return terms.lists(at)


class Noun(Filter):
    """Activated by a term whose first letter alone is a capital."""

    symbol = "N"

    def keys(self, terms: Terms, at: Array) -> Keys:
        rows, firsts = terms.tokens.rows, terms.firsts[at]
        capitals = rows["shape"][firsts] & (FIRST_UPPER | INNER_UPPER)
        starts = np.zeros(len(at) + 1, np.int64)
        np.cumsum((capitals == FIRST_UPPER) & (rows["kind"][firsts] == WORD), out=starts[1:])
        return Keys(starts, np.zeros(starts[-1], np.uint64))


_LETTERS: dict[str, type[Filter]] = {"T": Term, "A": Affix, "C": Context, "D": Dictionary, "N": Noun}
PRESETS = {
    "TRM": "TC + TN + TCN",
    "GTRM": "T + AC + DN",
    "NON": "TN + DN + CN",
    "CTX": "C(A + D + N + AD + AN + DN + ADN)",
}


def _rank(one: Filter) -> tuple[int, str]:
    return [*_LETTERS, "{"].index(one.symbol[0]), one.symbol


def text_key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(utf8(text), digest_size=8).digest(), "little")


def branch_keys(filters: Combination, terms: Terms, at: Array) -> Iterator[Keys]:
    """Each branch's keys at the terms numbered `at`. A filter that several share is run once."""
    seen: dict[str, Keys] = {}
    for branch in filters.branches:
        seen.update((one.symbol, one.keys(terms, at)) for one in branch if one.symbol not in seen)
        yield reduce(lambda left, right: Keys(*join(*left, *right)), (seen[one.symbol] for one in branch))


def parse(expression: "str | Combination") -> Combination:
    """A preset's name, or an expression such as `T + AC2 + (D + {MyFilter})N`: adjacent is in sequence."""
    if isinstance(expression, Combination):
        return expression
    written = PRESETS.get(expression.strip().upper(), expression)
    symbols = [*re.findall(r"[ACac]\d{1,3}|\{\w+\}|[^\s*]", written), "end"][::-1]

    def refuse() -> BynameError:
        return BynameError(
            f"cannot read the filters {expression[:60]!r} at {symbols[-1]!r}: give TRM, GTRM, NON or CTX, "
            "or letters from T, A, C, D and N, adjacent for a sequence and with + for parallel"
        )

    def parallel() -> Combination:
        parts = [sequence()]
        while symbols[-1] == "+" and symbols.pop():
            parts.append(sequence())
        return reduce(add, parts)

    def sequence() -> Combination:
        parts = [single()]
        while symbols[-1] not in ("+", ")", "end"):
            parts.append(single())
        return reduce(mul, parts)

    def single() -> Combination:
        symbol = symbols[-1]
        if symbol == "(" and written.count("(") <= MOST_BRANCHES and symbols.pop():
            inner = parallel()
            if symbols[-1] == ")" and symbols.pop():
                return inner
        elif symbol[0].upper() in _LETTERS and symbols.pop():
            return _LETTERS[symbol[0].upper()](*map(int, symbol[1:].split()))
        elif symbol[0] == "{" and len(symbol) > 2 and symbols.pop():
            return _own_filter(symbol[1:-1])
        raise refuse()

    whole = parallel()
    if symbols[-1] != "end":
        raise refuse()
    return whole


def _own_filter(name: str) -> Filter:
    """The newest subclass of that name. A name in a model's folder never makes byname import anything."""
    kinds = [Filter]
    for kind in kinds:
        kinds += kind.__subclasses__()
    for kind in reversed(kinds):
        if kind.__name__ == name and kind.__module__ != __name__:
            return kind()
    raise BynameError(f"the filter {name} is not defined: in Python, import its class before using the model")
