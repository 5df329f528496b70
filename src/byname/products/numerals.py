"""Numbers in folded names: digits, Roman numerals and English words."""

import re

ROMAN = ("ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ENGLISH = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

TO_DIGITS = {word: str(n) for n, word in (*enumerate(ROMAN, 2), *enumerate(_ENGLISH, 1)) if len(word) > 1}
"""A lone I, V or X is left out: it is far more often a letter, as in "One X"."""
TO_ROMAN = {str(n): word for n, word in enumerate(ROMAN[:3], 2)}

_DIGIT = re.compile(r"\d")
_NUMERAL = re.compile(rf"\b(?:{'|'.join(TO_DIGITS)})\b|(?<=[a-hj-z])iii?\b")


def has_digit(word: str) -> bool:
    return _DIGIT.search(word) is not None


def is_numbered(word: str) -> bool:
    return has_digit(word) or word in TO_DIGITS


def in_digits(name: str) -> str:
    """A name with its Roman and English numbers as digits: "galaxy siii" is "galaxy s3"."""
    return _NUMERAL.sub(lambda numeral: TO_DIGITS[numeral[0]], name)
