"""The tokenizer: one pass over UTF-8 that finds tokens, sentences and quotations, and skips markup."""

import numpy as np

from byname.kernels import Array, char, kernel, rare_step, step, widened
from byname.text import folding, markup
from byname.text.folding import BASE, NO_KEY, POWERS, class_of, extend, folded_symbol, key_of
from byname.text.markup import byte_at, character_at, is_digit, is_letter
from byname.text.pieces import Pieces, cut, room_for_pieces
from byname.text.posts import BODY, QUOTE, Texts
from byname.text.tokens import (
    CLITIC,
    EMOJI,
    GLUED,
    HANDLE,
    HAS_DIGIT,
    HAS_LOWER,
    HAS_UPPER,
    HASHTAG,
    JOINER,
    LINE,
    PUNCTUATION,
    SENTENCE,
    SPACED,
    STOPS,
    TOKEN,
    URL,
    WORD,
    Tokens,
    word_shape,
)

_PLUS = np.uint64(key_of("plus"))
_URL = np.uint64(key_of("<url>"))
_ASCII = [chr(byte) if byte < 128 else "\0" for byte in range(256)]
_MAY_BE_ADDRESS = np.array([c in ".:@/-" for c in _ASCII])
_EMPHASIS = np.array([c in "*_`~\\" for c in _ASCII])
# A line's first ">" quotes, but not in ">5 hours" or ">_<".
_BEGINS_QUOTED = np.array([byte > 127 or c.isalpha() or c in ' >&"*[' for byte, c in enumerate(_ASCII)])
_HAS = np.array([c.islower() * HAS_LOWER | c.isupper() * HAS_UPPER | c.isdigit() * HAS_DIGIT for c in _ASCII])
_ENDS_SENTENCE = np.array([c in STOPS for c in _ASCII])


def tokenize(texts: Texts) -> Tokens:
    return Tokens(*_scan_tokens(texts.data, texts.offsets))


@kernel
def _scan_tokens(data: Array, offsets: Array) -> tuple[Array, Array]:
    rows = np.empty(offsets[-1] - offsets[0], TOKEN)  # Pages that stay unused cost nothing.
    bounds = np.zeros(len(offsets), np.int64)
    _scan_posts(data, offsets, room_for_pieces(len(rows)), rows, bounds)
    return rows[: bounds[-1]], bounds


@step
def _put(
    rows: Array, count: int, start: int, end: int, key: np.uint64, size: int, kind: int, shape: int
) -> None:
    row = rows[np.uint64(count)]
    row["key"], row["start"], row["end"] = key, start, end
    row["size"], row["kind"], row["shape"] = min(size, 255), kind, shape


@step
def _scan_posts(data: Array, offsets: Array, pieces: Pieces, rows: Array, bounds: Array) -> None:
    """Copy the plain pieces, and read what lies between them character by character."""
    count = piece = reach = 0
    for post in range(len(offsets) - 1):
        at, end, first = offsets[post], offsets[post + 1], count
        gap, after_space, zone = LINE, SPACED, BODY
        depth, quoted_from, hidden_from = 0, count, -1
        while at < end:
            if at >= reach:
                piece, reach = 0, cut(data, at, offsets[-1], pieces)
            while pieces.rows[np.uint64(piece)]["start"] < at:
                piece += 1
            plain = pieces.rows[np.uint64(piece)]
            if plain["start"] == at and plain["end"] <= end:
                while plain["end"] <= end:
                    rows[np.uint64(count)] = plain
                    row = rows[np.uint64(count)]
                    row["gap"], row["zone"] = gap, zone
                    gap, count, piece = plain["gap"], count + 1, piece + 1
                    plain = pieces.rows[np.uint64(piece)]
                last = pieces.rows[np.uint64(piece - 1)]
                at = last["end"] + (gap != GLUED)
                after_space = SENTENCE if _ENDS_SENTENCE[last["initial"]] else SPACED
                continue
            byte = byte_at(data, at, end)
            if byte == char(" "):
                gap, at = max(gap, after_space), at + 1
                continue
            if byte == char("\n"):
                gap, zone, at = LINE, BODY, at + 1
                continue
            if is_letter(byte) or is_digit(byte):
                at, after_space = _word_or_address(data, at, end, rows, count), SPACED
            else:
                effect, stop = markup.NOT_A_TAG, at
                if byte == char("<") or byte == char("["):
                    effect, stop = markup.tag_at(data, at, end)
                elif byte == char("-") and hidden_from >= 0 and byte_at(data, at + 2, end) == char(">"):
                    effect, stop = -markup.HIDDEN, at + 3
                elif byte == char("]"):
                    stop = markup.link_target_end(data, at, end)
                    effect = markup.INLINE if stop > at else markup.NOT_A_TAG
                elif _EMPHASIS[byte]:
                    effect, stop = markup.INLINE, at + 1
                if effect != markup.NOT_A_TAG:
                    # Quoting and hiding take effect at the closing tag, so a stray tag hides nothing.
                    if effect == markup.QUOTATION:
                        quoted_from, depth = count if depth == 0 else quoted_from, depth + 1
                    elif effect == -markup.QUOTATION and depth > 0:
                        depth -= 1
                        for index in range(quoted_from, count if depth == 0 else 0):
                            rows[index]["zone"] = QUOTE
                    elif effect == markup.HIDDEN:
                        hidden_from = count
                    elif effect == -markup.HIDDEN and hidden_from >= 0:
                        count, quoted_from, hidden_from = hidden_from, min(quoted_from, hidden_from), -1
                        gap = max(gap, SPACED) if count > first else LINE
                    if markup.BLOCK <= abs(effect) <= markup.QUOTATION:
                        gap, zone = LINE, BODY
                    at = stop
                    continue
                point, stop = character_at(data, at, end)
                kind = class_of(point)
                if kind == folding.NEWLINE:
                    gap, zone, at = LINE, BODY, stop
                    continue
                if kind == folding.SPACE or kind == folding.MARK:
                    gap, at = max(gap, after_space if kind == folding.SPACE else GLUED), stop
                    continue
                if point == char(">") and gap == LINE and _BEGINS_QUOTED[byte_at(data, stop, end)]:
                    zone, at = QUOTE, stop
                    continue
                after_word = gap == GLUED and rows[count - 1]["kind"] <= HASHTAG
                if kind > folding.MARK:
                    at = _word(data, at, end, rows, count, False)
                else:
                    at = _symbol(data, at, end, rows, count, after_word)
                ends_sentence = _ENDS_SENTENCE[byte] or point == char("…") or point == char("。")
                after_space = SENTENCE if ends_sentence else SPACED
            row = rows[np.uint64(count)]
            row["gap"], row["zone"], row["initial"] = gap, zone, byte
            gap, count = GLUED, count + 1
        bounds[post + 1] = count


@step
def _word_or_address(data: Array, start: int, end: int, rows: Array, count: int) -> int:
    """Write the token at byte `start`, an ASCII letter or digit, and return where it stops."""
    at = _word(data, start, end, rows, count, False)
    byte, following = byte_at(data, at, end), byte_at(data, at + 1, end)
    if _MAY_BE_ADDRESS[byte] and following > char(" ") and _is_alphanumeric(data, start, at):
        stop = markup.address_end(data, rows[count]["key"], at, end)
        if stop > at:
            _put(rows, count, start, stop, _URL, 255, URL, 0)
            return stop
        # Reddit's r/board and u/user.
        if (
            at == start + 1
            and byte == char("/")
            and data[start] in (char("r"), char("u"))
            and is_letter(following)
        ):
            return _prefixed(data, start, at + 1, end, rows, count, HANDLE)
    return at


@step
def _is_alphanumeric(data: Array, start: int, end: int) -> bool:
    """Whether a word could begin an address, as the "S8+" of "S8+@shop.com" does not."""
    while start < end and _HAS[data[start]]:
        start += 1
    return start == end


@rare_step
def _word(data: Array, start: int, end: int, rows: Array, count: int, underscores: bool) -> int:
    """Write the word at byte `start` in any script, with "4.4", "1,000" and "S8+" whole."""
    key, size, at = NO_KEY, 0, start
    first = rest = last = 0
    while _HAS[byte_at(data, at, end)]:  # ASCII needs no decoding.
        byte = byte_at(data, at, end)
        key, size, at, last = key * BASE + np.uint64(byte | 32), size + 1, at + 1, widened(_HAS[byte])
        first, rest = (first, rest | last) if first else (last, 0)
    while at < end:
        point, stop = character_at(data, at, end)
        kind = class_of(point)
        if kind >= folding.MARK or (last == HAS_DIGIT and _inside_number(data, at, end)):
            key, size = extend(key, size, point)
        elif point == char("+") and class_of(character_at(data, stop, end)[0]) < folding.LOWER:
            key, size, rest, last, at = key * POWERS[4] + _PLUS, size + 4, rest, 0, stop
            break
        elif not (underscores and point == char("_")):
            break
        if kind > folding.MARK:
            last = HAS_DIGIT if kind == folding.DIGIT else HAS_UPPER if kind == folding.UPPER else HAS_LOWER
            first, rest = (first, rest | last) if first else (last, 0)
        at = stop
    _put(rows, count, start, at, key, size, WORD, word_shape(first, rest, last))
    return at


@step
def _inside_number(data: Array, at: int, end: int) -> bool:
    """Whether the byte at `at`, after a digit, is a decimal point or a thousands separator."""
    digits = 0
    while digits < 4 and is_digit(byte_at(data, at + 1 + digits, end)):
        digits += 1
    if data[at] == char(","):
        return digits == 3 and not is_letter(byte_at(data, at + 4, end))
    return data[at] == char(".") and digits > 0


@rare_step
def _prefixed(data: Array, start: int, name: int, end: int, rows: Array, count: int, kind: int) -> int:
    """Write a hashtag or a handle whose name begins at byte `name`. A handle's key never equals a word's."""
    stop = _word(data, name, end, rows, count, True)
    row = rows[count]
    row["start"], row["kind"] = start, kind
    if kind == HANDLE:
        row["key"], row["size"] = row["key"] * BASE + np.uint64(char("@")), 255
    return stop


@rare_step
def _symbol(data: Array, start: int, end: int, rows: Array, count: int, after_word: bool) -> int:
    """Write the token that starts at byte `start` with neither a letter nor a digit."""
    point, at = character_at(data, start, end)
    kind = class_of(point)
    key, size = extend(NO_KEY, 0, point)
    following, stop = character_at(data, at, end)
    before_word = class_of(following) > folding.MARK
    if kind != folding.SYMBOL:
        flag = 0x1F1E6 <= point <= 0x1F1FF and 0x1F1E6 <= following <= 0x1F1FF
        previous = 0x200D if flag else point  # Zero-width joiners make one emoji of several.
        while at < end and (class_of(following) == folding.MARK or previous == 0x200D):
            if previous == 0x200D and class_of(following) != folding.PICTURE:
                break
            key, size = extend(key, size, following)
            previous, at = following, stop
            following, stop = character_at(data, at, end)
        _put(rows, count, start, at, key, size, EMOJI if kind == folding.PICTURE else WORD, 0)
        return at
    symbol = folded_symbol(point)
    if symbol == char("@") and (before_word or following == char("_")):
        return _prefixed(data, start, at, end, rows, count, HANDLE)
    if symbol == char("#") and before_word and not after_word:
        stop = _prefixed(data, start, at, end, rows, count, HASHTAG)
        if rows[count]["shape"] & (HAS_LOWER | HAS_UPPER):
            return stop
    if symbol == char("'") and after_word and before_word:
        stop = _word(data, at, end, rows, count, False)
        row = rows[count]
        if row["size"] <= 2 and not row["shape"] & HAS_DIGIT:
            _put(rows, count, start, stop, row["key"] * BASE + key, row["size"] + 1, CLITIC, 0)
            return stop
    if symbol == char("+"):
        key, size = _PLUS, 4
    elif following == point and symbol != char("(") and symbol != char(")"):
        key, size = extend(key, size, point)  # A run such as "..." is one token, whatever its length.
        while (
            at < end and character_at(data, at, end)[0] == point and point != char("[") and point != char("<")
        ):
            at = character_at(data, at, end)[1]
    joins = symbol == char("-") and after_word and before_word
    _put(rows, count, start, at, key, size, JOINER if joins else PUNCTUATION, 0)
    return at
