"""Recognise what is not prose: HTML and BBCode tags, character references and web addresses.

Every scan stops at the next character that could start another, or after a fixed distance, so that
no input takes more than linear time.
"""

from html.entities import name2codepoint

import numpy as np

from byname.kernels import Array, char, rare_step, step, widened
from byname.text.folding import BASE, NO_KEY, key_of

NOT_A_TAG, INLINE, BLOCK, QUOTATION, HIDDEN = range(5)
"""What a tag does. One that closes is reported as the negative."""

_LONGEST_NAME = 12
_LONGEST_HOST = 64


def _lexicon(values: dict[str, int]) -> Array:
    """Sorted rows of (key, value), for `_look_up`."""
    return np.array(sorted((key_of(name), value) for name, value in values.items()), np.uint64)


def _tags(*, inline: str, block: str, quotation: str, hidden: str) -> Array:
    groups = {INLINE: inline, BLOCK: block, QUOTATION: quotation, HIDDEN: hidden}
    return _lexicon({name: effect for effect, names in groups.items() for name in names.split()})


_HTML = _tags(
    inline="a abbr b big cite code del em font i img ins kbd mark "
    "s small span strike strong sub sup tt u wbr",
    block="article aside body br center dd details div dl dt figcaption figure h1 h2 h3 h4 h5 h6 hr html "
    "iframe li ol p pre section summary table tbody td th thead tr ul",
    quotation="blockquote q quote",
    hidden="script style",
)
_BBCODE = _tags(
    inline="b color colour email font highlight i icode s size spoiler strike sub sup u url",
    block="center code hr indent left li list right table td th tr",
    quotation="quote",
    hidden="attach img media mention user video youtube",
)
_REFERENCES = _lexicon({**name2codepoint, "apos": ord("'")})
_ENDINGS = _lexicon(dict.fromkeys(["com", "net", "org"], 1))
_WWW = np.uint64(key_of("www"))
_IN_ADDRESS = np.array([32 < byte < 127 and chr(byte) not in '<>[]"' for byte in range(256)])
_ENDS_CLAUSE = np.array([chr(byte) in ".,;:!?)'*" for byte in range(256)])


@step
def _look_up(lexicon: Array, key: np.uint64) -> int:
    low, high = 0, len(lexicon) - 1
    while low < high:
        middle = (low + high) // 2
        if lexicon[middle, 0] < key:
            low = middle + 1
        else:
            high = middle
    return widened(lexicon[low, 1]) if lexicon[low, 0] == key else 0


@step
def byte_at(data: Array, at: int, end: int) -> int:
    """The byte at `at`, or 0 past the end of the post."""
    return widened(data[np.uint64(at)]) if at < end else 0


@step
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@step
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@step
def _name(data: Array, at: int, end: int, case_bit: int) -> tuple[np.uint64, int]:
    """The key of a short run of ASCII letters and digits, and where it stops."""
    key = NO_KEY
    end = min(end, at + _LONGEST_NAME)
    while is_letter(byte_at(data, at, end)) or is_digit(byte_at(data, at, end)):
        key = key * BASE + np.uint64(data[at] | case_bit)
        at += 1
    return key, at


@rare_step
def _reference(data: Array, at: int, end: int) -> tuple[int, int]:
    """The code point of `&amp;`, `&#39;` or `&#x27;` and where it stops; else the ampersand itself."""
    if byte_at(data, at + 1, end) == char("#"):
        radix = 16 if byte_at(data, at + 2, end) | 32 == char("x") else 10
        point, stop = 0, at + 2 + (radix == 16)
        while stop < min(end, at + _LONGEST_NAME):
            byte = byte_at(data, stop, end)
            value = byte - 48 if is_digit(byte) else (byte | 32) - 87 if is_letter(byte) else radix
            if value >= radix:
                break
            point, stop = point * radix + value, stop + 1
    else:
        key, stop = _name(data, at + 1, end, 0)
        point = _look_up(_REFERENCES, key)
    if 0 < point <= 0x10FFFF and byte_at(data, stop, end) == char(";"):
        return point, stop + 1
    return char("&"), at + 1


@step
def character_at(data: Array, at: int, end: int) -> tuple[int, int]:
    """The code point that starts at byte `at`, in UTF-8 or as a reference, and where the next one starts."""
    byte = byte_at(data, at, end)
    if byte == char("&"):
        return _reference(data, at, end)
    if byte < 0x80:
        return byte, at + 1
    length = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
    point = byte & (0x7F >> length)
    for index in range(at + 1, at + length):
        point = point << 6 | byte_at(data, index, end) & 0x3F
    return point, at + length


@rare_step
def tag_at(data: Array, at: int, end: int) -> tuple[int, int]:
    """What the tag that opens with `<` or `[` at byte `at` does, and where it stops.

    "[US] selling" and "<s7 or >s8" are prose, so a tag needs a known name, or in HTML a quoted attribute.
    """
    opener = data[at]
    html = opener == char("<")
    if html and byte_at(data, at + 1, end) == char("!") and byte_at(data, at + 2, end) == char("-"):
        return HIDDEN, at + 3
    closing = byte_at(data, at + 1, end) == char("/")
    key, stop = _name(data, at + 1 + closing, end, 32)
    if not is_letter(byte_at(data, at + 1 + closing, end)):
        return NOT_A_TAG, at
    effect = _look_up(_HTML, key) if html else _look_up(_BBCODE, key)
    words = valued = quoted = False
    while stop < end and data[stop] != opener + 2 and data[stop] != opener:  # ">" and "]" come two later.
        words |= is_letter(data[stop]) and data[stop - 1] == char(" ")
        quoted |= data[stop - 1] == char("=") and data[stop] == char('"')
        valued |= data[stop] == char("=")
        stop += 1
    if effect == NOT_A_TAG and html and (quoted or closing):
        effect = INLINE
    if stop == end or data[stop] == opener or (words and not valued):
        return NOT_A_TAG, at
    return -effect if closing else effect, stop + 1


@rare_step
def link_target_end(data: Array, at: int, end: int) -> int:
    """Where the `](target)` of a Markdown link at byte `at` stops; `at` if there is none."""
    if byte_at(data, at + 1, end) == char("("):
        for index in range(at + 2, end):
            if data[index] == char(")"):
                return index + 1
            if data[index] <= char(" ") or data[index] == char("]"):
                break
    return at


@rare_step
def address_end(data: Array, word: np.uint64, at: int, end: int) -> int:
    """Where a web or mail address stops whose first word stops at byte `at`; `at` if there is none."""
    first = byte_at(data, at, end)
    certain = word == _WWW and first == char(".") and is_letter(byte_at(data, at + 1, end))
    certain |= first == char(":") and byte_at(data, at + 1, end) == byte_at(data, at + 2, end) == char("/")
    stop = at
    while not certain and stop < at + _LONGEST_HOST:
        separator = byte_at(data, stop, end)
        if separator != char(".") and separator != char("@") and separator != char("-"):
            return at
        label = stop + 1
        key, stop = _name(data, label, end, 0)
        if stop == label:
            return at
        if separator == char(".") and 97 <= data[label] <= 122:
            has_path = 2 <= stop - label <= 3 and byte_at(data, stop, end) == char("/")
            certain = has_path or first == char("@") or _look_up(_ENDINGS, key) != 0
    if not certain:
        return at
    while stop < end and _IN_ADDRESS[data[stop]]:
        stop += 1
    while stop > at and _ENDS_CLAUSE[data[stop - 1]]:
        stop -= 1
    return stop
